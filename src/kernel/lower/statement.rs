use super::Lowering;
use super::assign::Mode;
use super::dynamic::Dynamic;
use super::flow::{Jump, State};
use crate::kernel::diagnostic::Outcome;
use crate::kernel::ir::Value;
use crate::kernel::syntax::{Block, Case, Statement, StatementKind};

impl Lowering<'_> {
    pub fn block(&mut self, block: &Block) -> Outcome<()> {
        self.in_scope(self.scope, |this| {
            this.hoist(&block.declarations);
            this.statements(&block.statements)
        })
    }

    fn statements(&mut self, statements: &[Statement]) -> Outcome<()> {
        for statement in statements {
            if !self.state.is_reachable() {
                break;
            }
            self.statement(statement)?;
        }
        Ok(())
    }

    fn statement(&mut self, statement: &Statement) -> Outcome<()> {
        let at = statement.at;
        self.count_work(at)?;
        let nothing = Dynamic::default;
        match &statement.kind {
            StatementKind::Expression(expression) => self.expression(expression).map(drop),
            StatementKind::Initialize(pattern, value) => {
                let value = self.expression(value)?;
                self.destructure(pattern, value, Mode::Initialize)
            }
            StatementKind::Block(block) => self.block(block),
            StatementKind::If(test, then, otherwise) => {
                let condition = self.condition(test)?;
                let side = |block| move |this: &mut Self| this.block(block).map(|()| nothing());
                self.branch(condition, side(then), side(otherwise)).map(drop)
            }
            StatementKind::Loop(source) => self.repeat(at, &|this| this.loop_round(source, at)),
            StatementKind::ForOf(source) => self.for_of(source, at),
            StatementKind::Switch(subject, declarations, cases) => {
                let subject = self.expression(subject)?;
                self.in_scope(self.scope, |this| {
                    this.hoist(declarations);
                    this.enclose(vec![Jump::Break(None)], |this| this.cases(&subject, cases))
                })
            }
            StatementKind::Labeled(label, body) => {
                self.enclose(vec![Jump::Break(Some(label.clone()))], |this| this.block(body))
            }
            StatementKind::Break(label) => {
                self.jump_if(Value::TRUE, &Jump::Break(label.clone()), nothing(), at)
            }
            StatementKind::Continue(label) => {
                self.jump_if(Value::TRUE, &Jump::Continue(label.clone()), nothing(), at)
            }
            StatementKind::Return(value) => {
                let value = self.expression(value)?;
                self.jump_if(Value::TRUE, &Jump::Return, value, at)
            }
        }
    }

    /// Sorts the rows by the case at which they enter, then runs the bodies in order.
    fn cases(&mut self, subject: &Dynamic, cases: &[Case]) -> Outcome<()> {
        let mut entering = Vec::new();
        for case in cases {
            entering.push(match &case.test {
                Some(test) if self.state.is_reachable() => {
                    let candidate = self.expression(test)?;
                    let matches = self.equals(subject, &candidate, true, test.at)?;
                    self.split_off(matches)
                }
                _ => State::unreachable(),
            });
        }
        let mut unmatched = self.take_state();
        if let Some(default) = cases.iter().position(|case| case.test.is_none()) {
            std::mem::swap(&mut entering[default], &mut unmatched);
        }
        for (case, rows) in cases.iter().zip(entering) {
            self.rejoin(rows);
            self.statements(&case.statements)?;
        }
        self.rejoin(unmatched);
        Ok(())
    }
}
