use std::slice;

use oxc_ast::ast as js;
use oxc_span::GetSpan;

use super::parse::Reader;
use super::{
    Block, Case, Declaration, Expr, ExprKind, ForOf, Loop, Name, Statement, StatementKind,
};
use crate::kernel::diagnostic::Outcome;

type Declarer = fn(Name) -> Declaration;

impl Reader {
    pub fn block(&mut self, statements: &[js::Statement]) -> Outcome<Block> {
        let mut block = Block::default();
        for statement in statements {
            self.append(statement, &[], &mut block)?;
        }
        Ok(block)
    }

    fn body(&mut self, statement: &js::Statement) -> Outcome<Block> {
        match statement {
            js::Statement::BlockStatement(block) => self.block(&block.body),
            _ => self.block(slice::from_ref(statement)),
        }
    }

    /// `labels` are those that stand directly before the statement, for `continue` to name.
    fn append(
        &mut self,
        statement: &js::Statement,
        labels: &[Name],
        block: &mut Block,
    ) -> Outcome<()> {
        let span = statement.span();
        let kind = self.nested(span, |reader| reader.statement(statement, labels, block))?;
        block.statements.extend(kind.map(|kind| Statement { at: self.at(span), kind }));
        Ok(())
    }

    fn statement(
        &mut self,
        statement: &js::Statement,
        labels: &[Name],
        block: &mut Block,
    ) -> Outcome<Option<StatementKind>> {
        use js::Statement as S;
        let span = statement.span();
        let name_of = |label: &js::LabelIdentifier| Name::from(label.name.as_str());
        Ok(Some(match statement {
            S::EmptyStatement(_) => return Ok(None),
            S::VariableDeclaration(declaration) => {
                self.declare(declaration, block)?;
                return Ok(None);
            }
            S::FunctionDeclaration(function) => {
                let name = function.id.as_ref().map_or("", |id| id.name.as_str());
                block
                    .declarations
                    .push(Declaration::Function(name.into(), self.function(function)?));
                return Ok(None);
            }
            S::ExpressionStatement(it) => {
                StatementKind::Expression(self.expression(&it.expression)?)
            }
            S::BlockStatement(it) => StatementKind::Block(self.block(&it.body)?),
            S::IfStatement(it) => StatementKind::If(
                self.expression(&it.test)?,
                self.body(&it.consequent)?,
                it.alternate.as_ref().map(|it| self.body(it)).transpose()?.unwrap_or_default(),
            ),
            S::WhileStatement(it) => {
                self.repetition(labels, Some(&it.test), &it.body, None, None)?
            }
            S::DoWhileStatement(it) => {
                self.repetition(labels, None, &it.body, None, Some(&it.test))?
            }
            S::ForStatement(it) => self.for_statement(it, labels)?,
            S::SwitchStatement(it) => self.switch(it)?,
            S::LabeledStatement(it) => {
                let label = name_of(&it.label);
                let mut body = Block::default();
                self.append(&it.body, &[labels, slice::from_ref(&label)].concat(), &mut body)?;
                StatementKind::Labeled(label, body)
            }
            S::BreakStatement(it) => StatementKind::Break(it.label.as_ref().map(name_of)),
            S::ContinueStatement(it) => StatementKind::Continue(it.label.as_ref().map(name_of)),
            S::ReturnStatement(it) => {
                let result = self.optional_expression(it.argument.as_ref())?;
                StatementKind::Return(
                    result.unwrap_or(Expr { at: self.at(span), kind: ExprKind::Undefined }),
                )
            }
            S::ForOfStatement(it) => self.for_of(it, labels)?,
            S::ForInStatement(_) => {
                return self.unsupported(
                    span,
                    "`for...in`",
                    "use `for...of`, or count with a plain `for`",
                );
            }
            S::ThrowStatement(_) => return self.needs_each(span, "`throw`"),
            S::TryStatement(_) => return self.needs_each(span, "`try`"),
            S::DebuggerStatement(_) => return self.needs_each(span, "`debugger`"),
            S::ClassDeclaration(_) => return self.needs_each(span, "a class"),
            _ => return self.needs_each(span, "this statement"),
        }))
    }

    /// None for a `var`, which belongs to its function.
    fn declarer(&self, declaration: &js::VariableDeclaration) -> Outcome<Option<Declarer>> {
        match declaration.kind {
            js::VariableDeclarationKind::Var => Ok(None),
            js::VariableDeclarationKind::Let => Ok(Some(Declaration::Let)),
            js::VariableDeclarationKind::Const => Ok(Some(Declaration::Const)),
            _ => self.unsupported(declaration.span, "`using`", "declare it with `const`"),
        }
    }

    fn for_of(&mut self, it: &js::ForOfStatement, labels: &[Name]) -> Outcome<StatementKind> {
        let mut declarations = Vec::new();
        let pattern = match &it.left {
            js::ForStatementLeft::VariableDeclaration(declaration) => {
                let Some(declarator) = declaration.declarations.first() else {
                    return self.needs_each(it.span, "this statement");
                };
                let (pattern, mut names) = (self.binding(&declarator.id)?.pattern, Vec::new());
                pattern.collect_names(&mut names);
                match self.declarer(declaration)? {
                    Some(declare_name) => declarations.extend(names.into_iter().map(declare_name)),
                    None => self.var_names.extend(names),
                }
                pattern
            }
            target => self.assignee(target.to_assignment_target())?,
        };
        let (list, body) = (self.expression(&it.right)?, self.body(&it.body)?);
        let labels = labels.to_vec();
        Ok(StatementKind::ForOf(Box::new(ForOf { labels, declarations, pattern, list, body })))
    }

    fn declare(&mut self, declaration: &js::VariableDeclaration, block: &mut Block) -> Outcome<()> {
        let declare_name = self.declarer(declaration)?;
        for declarator in &declaration.declarations {
            let at = self.at(declarator.span);
            let pattern = self.binding(&declarator.id)?.pattern;
            let value = self.optional_expression(declarator.init.as_ref())?;
            let kind = if let Some(declare_name) = declare_name {
                let mut names = Vec::new();
                pattern.collect_names(&mut names);
                block.declarations.extend(names.into_iter().map(declare_name));
                StatementKind::Initialize(
                    pattern,
                    value.unwrap_or(Expr { at, kind: ExprKind::Undefined }),
                )
            } else {
                pattern.collect_names(&mut self.var_names);
                let Some(value) = value else { continue };
                StatementKind::Expression(Expr {
                    at,
                    kind: ExprKind::Assign(pattern.into(), value.into()),
                })
            };
            block.statements.push(Statement { at, kind });
        }
        Ok(())
    }

    fn for_statement(&mut self, it: &js::ForStatement, labels: &[Name]) -> Outcome<StatementKind> {
        let at = self.at(it.span);
        let mut block = Block::default();
        match &it.init {
            Some(js::ForStatementInit::VariableDeclaration(declaration)) => {
                self.declare(declaration, &mut block)?;
            }
            Some(init) => {
                let kind = StatementKind::Expression(self.expression(init.to_expression())?);
                block.statements.push(Statement { at, kind });
            }
            None => {}
        }
        let kind = self.repetition(labels, it.test.as_ref(), &it.body, it.update.as_ref(), None)?;
        block.statements.push(Statement { at, kind });
        Ok(StatementKind::Block(block))
    }

    fn repetition(
        &mut self,
        labels: &[Name],
        test_before: Option<&js::Expression>,
        body: &js::Statement,
        update: Option<&js::Expression>,
        test_after: Option<&js::Expression>,
    ) -> Outcome<StatementKind> {
        Ok(StatementKind::Loop(Box::new(Loop {
            labels: labels.to_vec(),
            test_before: self.optional_expression(test_before)?,
            update: self.optional_expression(update)?,
            body: self.body(body)?,
            test_after: self.optional_expression(test_after)?,
        })))
    }

    fn switch(&mut self, it: &js::SwitchStatement) -> Outcome<StatementKind> {
        let subject = self.expression(&it.discriminant)?;
        let mut declarations = Vec::new();
        let mut cases = Vec::new();
        for case in &it.cases {
            let test = self.optional_expression(case.test.as_ref())?;
            let block = self.block(&case.consequent)?;
            declarations.extend(block.declarations);
            cases.push(Case { test, statements: block.statements });
        }
        Ok(StatementKind::Switch(subject, declarations, cases))
    }
}
