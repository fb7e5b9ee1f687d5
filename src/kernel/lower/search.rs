//! A spatial index's methods. The session searches; a `where` is inlined in a loop over its results.

use std::rc::Rc;

use super::Lowering;
use super::context::argument;
use super::dynamic::{Dynamic, Kind, Literal, Location, Number};
use super::flow::Jump;
use crate::kernel::diagnostic::{CallSite, Outcome, Position};
use crate::kernel::ir::{Op, Type, Value};
use crate::kernel::links::Request;
use crate::kernel::{Datum, Search, SearchKind, Source};
use crate::schema::Scalar;

/// How many more candidates are asked for each time that a `where` has refused them all.
const GROWTH: f64 = 4.0;

/// Where the data of an entity that a `within` found are.
#[derive(Clone, Copy)]
pub struct Nearby {
    site: usize,
    place: Value,
}

/// One call of a method, and where its results go.
struct Query {
    site: usize,
    source: usize,
    numbers: Vec<Value>,
    filter: Option<Dynamic>,
    at: Position,
}

impl Lowering<'_> {
    pub fn search(
        &mut self,
        used: usize,
        dimensions: usize,
        method: &str,
        arguments: &[Dynamic],
        at: Position,
    ) -> Outcome<Dynamic> {
        let vectors = if method == "raycast" { 2 } else { 1 };
        let wanted = vectors * dimensions + 1;
        if !(wanted..=wanted + 1).contains(&arguments.len()) {
            return self.refuse(at, format!(
                "`{method}` of an index in {dimensions} dimensions takes {wanted} numbers, and then perhaps `{{ except, where }}`"
            ));
        }
        let zero = self.graph.number(0.0);
        let mut numbers = Vec::new();
        for (place, given) in arguments[..wanted].iter().enumerate() {
            numbers.push(self.search_number(given, method, at)?);
            if dimensions == 2 && place % 2 == 1 {
                numbers.push(zero);
            }
        }
        let (mut except, mut filter) = (zero, None);
        for (name, value) in self.properties(&argument(arguments, wanted), at)? {
            match &*name {
                "except" => except = self.number_of(&value, at)?.value,
                "where" => filter = Some(value).filter(|it| *it != Kind::Undefined.into()),
                _ => {
                    return self.refuse(
                        at,
                        format!("`{method}` has no option `{name}`: use `except` or `where`"),
                    );
                }
            }
        }
        numbers.push(except);

        let kind = match method {
            "nearest" => SearchKind::Nearest,
            "raycast" => SearchKind::Raycast,
            "count" if filter.is_none() => SearchKind::Count,
            _ => SearchKind::Within,
        };
        let site = self.links.requests.len();
        let source = self.source(Source::Found { site });
        self.links.requests.push(Request::Search(Search { site, source, used, kind }));
        let query = Query { site, source, numbers, filter, at };
        match method {
            "within" => {
                Ok(Kind::Location(Location::Found(source), self.all_accepted(&query, true)?).into())
            }
            "count" => Ok(Number::integer(self.all_accepted(&query, false)?).into()),
            _ => self.first_accepted(&query, kind),
        }
    }

    fn search_number(&mut self, given: &Dynamic, method: &str, at: Position) -> Outcome<Value> {
        let given = self.refine(given);
        let number = self.number_of(&given, at)?.value;
        let other = self.is(&given, |kind| !matches!(kind, Kind::Number(_)));
        self.fault_if(other, at, format!("`{method}` is given something other than a number"))?;
        Ok(number)
    }

    /// Gives the number of results. Only a search that ranks them heeds the limit.
    fn run_search(&mut self, query: &Query, limit: Value) -> Value {
        let arguments = [&[self.state.active], &query.numbers[..], &[limit]].concat();
        let count = self.graph.add(Op::Ask(query.site), Type::F64, &arguments);
        self.spend_on_call();
        let count = self.graph.apply_constant(Op::BitOr, count, 0.0);
        self.loops.result_counts.insert(count);
        count
    }

    /// `count` ties the read to the search that it follows.
    fn result(&mut self, source: usize, scalar: Scalar, index: Value, count: Value) -> Value {
        self.graph.add(Op::Peek(source, scalar), Type::F64, &[index, count])
    }

    /// One of the results of a `within`.
    pub fn found_entity(&mut self, source: usize, index: Value, count: Value) -> Number {
        let Source::Found { site } = self.links.sources[source] else {
            unreachable!("only a search has results");
        };
        let nearby = Nearby { site, place: self.result(source, Scalar::U32, index, count) };
        let entity = self.peek_nearby(nearby, Datum::Handle, Scalar::F64);
        self.found.insert(entity, Some(nearby));
        Number::integer(entity)
    }

    pub fn peek_nearby(&mut self, nearby: Nearby, datum: Datum, scalar: Scalar) -> Value {
        self.peek(Source::Nearby { site: nearby.site, datum }, scalar, nearby.place)
    }

    fn accepts(&mut self, query: &Query, entity: Number) -> Outcome<Value> {
        let Some(filter) = &query.filter else { return Ok(Value::TRUE) };
        let site = CallSite { callee: "where".to_owned(), at: query.at };
        let verdict = self.call_value(filter, &[entity.into()], &site)?;
        Ok(self.truthy(&verdict))
    }

    /// Counts those that pass the filter, and moves them to the front if they are to be `listed`.
    fn all_accepted(&mut self, query: &Query, listed: bool) -> Outcome<Value> {
        let unused = self.graph.number(0.0);
        let count = self.run_search(query, unused);
        if query.filter.is_none() {
            return Ok(count);
        }
        let accepted = self.new_counter();
        self.count_to(count, query.at, &|this, index| {
            let entity = this.found_entity(query.source, index, count);
            let passes = this.accepts(query, entity)?;
            this.when(passes, |this| {
                if listed {
                    let (position, place) = (
                        this.counter(accepted),
                        this.result(query.source, Scalar::U32, index, count),
                    );
                    this.tell(Request::Overwrite { site: query.site }, &[position, place]);
                }
                this.advance(accepted);
                Ok(())
            })
        })?;
        let total = self.counter(accepted);
        self.retire(accepted);
        self.loops.result_counts.insert(total);
        Ok(total)
    }

    /// An entity, or for a ray `{ entity, distance }`.
    fn hit(
        &mut self,
        query: &Query,
        kind: SearchKind,
        rank: Value,
        count: Value,
    ) -> (Number, Dynamic) {
        let first = self.graph.apply_constant(Op::Mul, rank, 2.0);
        let entity = Number::integer(self.result(query.source, Scalar::F64, first, count));
        self.found.insert(entity.value, None);
        if kind == SearchKind::Nearest {
            return (entity, entity.into());
        }
        let second = self.graph.apply_constant(Op::Add, first, 1.0);
        let distance = Number::float(self.result(query.source, Scalar::F64, second, count));
        let keys = Some(vec!["entity".into(), "distance".into()]);
        let hit = Literal { keys, values: vec![entity.into(), distance.into()] };
        (entity, Kind::Literal(Rc::new(hit)).into())
    }

    fn first_accepted(&mut self, query: &Query, kind: SearchKind) -> Outcome<Dynamic> {
        let [zero, one] = [0.0, 1.0].map(|number| self.graph.number(number));
        if query.filter.is_none() {
            let count = self.run_search(query, one);
            let (any, (_, hit)) =
                (self.graph.apply(Op::Lt, &[zero, count]), self.hit(query, kind, zero, count));
            return Ok(self.merge(any, &hit, &Kind::Null.into()));
        }
        let cells @ [rank, count, limit] = [(); 3].map(|()| self.new_counter());
        let result = self.enclose_with_result(Jump::Return, |this| {
            this.repeat(query.at, &|this| {
                this.begin_round(Value::TRUE, query.at)?;
                let [next, had, asked] = cells.map(|cell| this.counter(cell));
                let used_up = this.graph.apply(Op::Eq, &[next, asked]);
                this.when(used_up, |this| {
                    let more = this.graph.apply(Op::Add, &[had, one]);
                    let more = this.graph.apply_constant(Op::Mul, more, GROWTH);
                    let found = this.run_search(query, more);
                    this.set_counter(limit, more);
                    this.set_counter(count, found);
                    Ok(())
                })?;
                let found = this.counter(count);
                this.loops.result_counts.insert(found);
                let no_more = this.graph.apply(Op::Le, &[found, next]);
                this.jump_if(no_more, &Jump::Return, Kind::Null.into(), query.at)?;
                let (entity, hit) = this.hit(query, kind, next, found);
                let passes = this.accepts(query, entity)?;
                this.jump_if(passes, &Jump::Return, hit, query.at)?;
                this.advance(rank);
                Ok(this.graph.not(no_more))
            })?;
            Ok(Dynamic::default())
        });
        for cell in cells {
            self.retire(cell);
        }
        result
    }
}
