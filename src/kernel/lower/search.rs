//! A spatial index's methods. The session searches; a `where` is inlined in a loop over its results.

use std::rc::Rc;

use super::Lowering;
use super::context::argument;
use super::dynamic::{Dynamic, Kind, Literal, Location, Number};
use super::flow::Jump;
use crate::kernel::diagnostic::{CallSite, Outcome, Position};
use crate::kernel::ir::{Op, Type, Value};
use crate::kernel::lanes::MAX_LANES;
use crate::kernel::links::Request;
use crate::kernel::{Datum, Search, SearchKind, Source};
use crate::schema::Scalar;

/// How many more candidates are asked for each time that a `where` has used them up.
const GROWTH: f64 = 4.0;

/// A place among a search's results.
#[derive(Clone, Copy)]
pub struct Rank {
    pub index: Value,
    /// Whether every lane has the same one, so that one load serves them all.
    pub is_shared: bool,
}

/// One of a search's results.
#[derive(Clone, Copy)]
pub struct Nearby {
    site: usize,
    rank: Rank,
    /// Ties each read to the search that it follows.
    count: Value,
}

/// One call of a method.
struct Query {
    site: usize,
    /// The point, the distance and the entity to leave out.
    numbers: Vec<Value>,
    direction: Vec<Value>,
    filter: Option<Dynamic>,
    limit: Option<Value>,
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
        let takes_limit = matches!(method, "within" | "count");
        let options = if takes_limit { "{ except, where, limit }" } else { "{ except, where }" };
        if !(wanted..=wanted + 1).contains(&arguments.len()) {
            return self.refuse(at, format!(
                "`{method}` of an index in {dimensions} dimensions takes {wanted} numbers, and then perhaps `{options}`"
            ));
        }
        let zero = self.graph.number(0.0);
        let mut numbers = Vec::new();
        for (place, given) in arguments[..wanted].iter().enumerate() {
            numbers.push(self.strict_number(given, method, at)?);
            if dimensions == 2 && place % 2 == 1 {
                numbers.push(zero);
            }
        }
        let direction = numbers.drain(3..3 * vectors).collect();
        let (mut except, mut filter, mut limit) = (zero, None, None);
        for (name, value) in self.properties(&argument(arguments, wanted), at)? {
            let is_given = value != Kind::Undefined.into();
            match &*name {
                "except" => except = self.number_of(&value, at)?.value,
                "where" => filter = is_given.then_some(value),
                "limit" if takes_limit && is_given => limit = Some(self.limit(&value, at)?),
                "limit" if takes_limit => {}
                _ => {
                    let message =
                        format!("`{method}` has no option `{name}`: it takes `{options}`");
                    return self.refuse(at, message);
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
        self.links.requests.push(Request::Search(Search { site, used, kind }));
        let query = Query { site, numbers, direction, filter, limit, at };
        match method {
            "within" => {
                Ok(Kind::Location(Location::Found(site), self.all_accepted(&query, true)?).into())
            }
            "count" => Ok(Number::integer(self.all_accepted(&query, false)?).into()),
            _ => self.first_accepted(&query, kind),
        }
    }

    fn limit(&mut self, given: &Dynamic, at: Position) -> Outcome<Value> {
        let given = self.require_in_range(given, at)?;
        let (missing, none) = (self.is(&given, Kind::is_undefined), self.literal(f64::INFINITY));
        let given = self.branch(missing, |_| Ok(none.into()), |_| Ok(given))?;
        let limit = self.strict_number(&given, "limit", at)?;
        let graph = &mut self.graph;
        let whole = graph.apply(Op::Floor, &[limit]);
        let whole = graph.apply(Op::Abs, &[whole]);
        let is_count = graph.apply(Op::Eq, &[whole, limit]);
        self.fault_unless(is_count, at, "`limit` must be a whole number from 0 on".into())?;
        Ok(limit)
    }

    /// Gives the number of results, which is at most `most`. Those before `first` stay as they are.
    fn run_search(&mut self, query: &Query, most: Value, first: Value) -> Value {
        let (active, range) = ([self.state.active], [most, first]);
        let arguments = [&active, &query.numbers[..], &range, &query.direction].concat();
        let count = self.graph.add(Op::Ask(query.site), Type::F64, &arguments);
        self.spend_on_call();
        let count = self.graph.apply_constant(Op::BitOr, count, 0.0);
        self.loops.result_counts.insert(count);
        count
    }

    pub fn peek_found(&mut self, nearby: Nearby, datum: Datum, scalar: Scalar) -> Value {
        let Nearby { site, rank: Rank { index, is_shared }, count } = nearby;
        let source = self.source(Source::Found { site, datum });
        let graph = &mut self.graph;
        if is_shared || graph.as_constant(index).is_some() {
            return graph.add(Op::PeekRank(source, scalar), Type::F64, &[index, count]);
        }
        let start = graph.apply_constant(Op::Imul, index, MAX_LANES as f64);
        let lane = graph.add(Op::Lane, Type::F64, &[]);
        let index = graph.apply(Op::BitOr, &[start, lane]);
        graph.add(Op::Peek(source, scalar), Type::F64, &[index, count])
    }

    /// One of the results of a `within`.
    pub fn found_entity(&mut self, site: usize, rank: Rank, count: Value) -> Number {
        let nearby = Nearby { site, rank, count };
        let entity = self.peek_found(nearby, Datum::Handle, Scalar::F64);
        self.found.insert(entity, Some(nearby));
        Number::integer(entity)
    }

    fn accepts(&mut self, query: &Query, entity: Number) -> Outcome<Value> {
        let Some(filter) = &query.filter else { return Ok(Value::TRUE) };
        let site = CallSite { callee: "where".to_owned(), at: query.at };
        let verdict = self.call_value(filter, &[entity.into()], &site)?;
        Ok(self.truthy(&verdict))
    }

    /// Counts those that pass the filter, and moves them to the front if they are to be `listed`.
    fn all_accepted(&mut self, query: &Query, listed: bool) -> Outcome<Value> {
        let [zero, all] = [0.0, f64::INFINITY].map(|number| self.graph.number(number));
        if query.filter.is_none() {
            return Ok(self.run_search(query, query.limit.unwrap_or(all), zero));
        }
        let accepted = self.new_counter();
        let consider = |this: &mut Self, index, count| {
            let entity = this.found_entity(query.site, Rank { index, is_shared: true }, count);
            let passes = this.accepts(query, entity)?;
            this.when(passes, |this| {
                if listed {
                    let position = this.counter(accepted);
                    this.tell(Request::Keep { site: query.site }, &[index, position]);
                }
                this.advance(accepted);
                Ok(())
            })
        };
        if let Some(limit) = query.limit {
            let wants_more = |this: &mut Self| {
                let have = this.counter(accepted);
                this.graph.apply(Op::Lt, &[have, limit])
            };
            self.while_wanted(query, limit, &wants_more, &consider)?;
        } else {
            let count = self.run_search(query, all, zero);
            self.count_to(count, query.at, &|this, index| consider(this, index, count))?;
        }
        let total = self.counter(accepted);
        self.retire(accepted);
        self.loops.result_counts.insert(total);
        Ok(total)
    }

    /// Visits one result after another, with its rank and their count. It asks for a few times as many
    /// as are `wanted`, and again for more whenever those are used up.
    fn while_wanted(
        &mut self,
        query: &Query,
        wanted: Value,
        wants_more: &dyn Fn(&mut Self) -> Value,
        visit: &dyn Fn(&mut Self, Value, Value) -> Outcome<()>,
    ) -> Outcome<()> {
        let cells @ [rank, count, most] = [(); 3].map(|()| self.new_counter());
        self.repeat(query.at, &|this| {
            let goes_on = wants_more(this);
            this.begin_round(goes_on, query.at)?;
            let [next, had, asked] = cells.map(|cell| this.counter(cell));
            let used_up = this.graph.apply(Op::Eq, &[next, asked]);
            this.when(used_up, |this| {
                let more = this.graph.apply(Op::Add, &[had, wanted]);
                let more = this.graph.apply_constant(Op::Mul, more, GROWTH);
                let found = this.run_search(query, more, next);
                this.set_counter(most, more);
                this.set_counter(count, found);
                Ok(())
            })?;
            let found = this.counter(count);
            this.loops.result_counts.insert(found);
            let is_there = this.graph.apply(Op::Lt, &[next, found]);
            this.leave_unless(is_there, query.at)?;
            visit(this, next, found)?;
            this.advance(rank);
            Ok(is_there)
        })?;
        for cell in cells {
            self.retire(cell);
        }
        Ok(())
    }

    /// An entity, or for a ray `{ entity, distance }`.
    fn hit(
        &mut self,
        site: usize,
        kind: SearchKind,
        index: Value,
        count: Value,
    ) -> (Number, Dynamic) {
        let nearby = Nearby { site, rank: Rank { index, is_shared: true }, count };
        let entity = Number::integer(self.peek_found(nearby, Datum::Handle, Scalar::F64));
        self.found.insert(entity.value, None);
        if kind == SearchKind::Nearest {
            return (entity, entity.into());
        }
        let distance = Number::float(self.peek_found(nearby, Datum::Distance, Scalar::F64));
        let keys = Some(vec!["entity".into(), "distance".into()]);
        let hit = Literal { keys, values: vec![entity.into(), distance.into()] };
        (entity, Kind::Literal(Rc::new(hit)).into())
    }

    fn first_accepted(&mut self, query: &Query, kind: SearchKind) -> Outcome<Dynamic> {
        let [zero, one] = [0.0, 1.0].map(|number| self.graph.number(number));
        if query.filter.is_none() {
            let count = self.run_search(query, one, zero);
            let any = self.graph.apply(Op::Lt, &[zero, count]);
            let (_, hit) = self.hit(query.site, kind, zero, count);
            return Ok(self.merge(any, &hit, &Kind::Null.into()));
        }
        self.enclose_with_result(Jump::Return, |this| {
            this.while_wanted(query, one, &|_| Value::TRUE, &|this, index, count| {
                let (entity, hit) = this.hit(query.site, kind, index, count);
                let passes = this.accepts(query, entity)?;
                this.jump_if(passes, &Jump::Return, hit, query.at)
            })?;
            Ok(Kind::Null.into())
        })
    }
}
