//! The kernel language as a tree. It has one kind of function, loop and pattern where JavaScript
//! has several, and nothing that a kernel may not use.

mod expression;
mod parse;
mod pattern;
mod statement;

use std::rc::Rc;

pub use oxc_syntax::operator::{BinaryOperator, LogicalOperator, UnaryOperator};
pub use parse::parse;

use super::diagnostic::Position;

pub type Name = Rc<str>;

pub struct Function {
    /// The name by which a function expression sees itself.
    pub own_name: Option<Name>,
    pub params: Vec<Element>,
    /// Every name that the parameters bind.
    pub param_names: Vec<Name>,
    /// Every name that a `var` in the body binds.
    pub var_names: Vec<Name>,
    pub body: Block,
}

#[derive(Default)]
pub struct Block {
    pub declarations: Vec<Declaration>,
    pub statements: Vec<Statement>,
}

/// A name that exists from the start of its block.
pub enum Declaration {
    Let(Name),
    Const(Name),
    Function(Name, Rc<Function>),
}

pub struct Statement {
    pub at: Position,
    pub kind: StatementKind,
}

pub enum StatementKind {
    Expression(Expr),
    /// A `let` or `const` reaching its initialiser. A `var` is an assignment.
    Initialize(Pattern, Expr),
    Block(Block),
    If(Expr, Block, Block),
    Loop(Box<Loop>),
    ForOf(Box<ForOf>),
    Switch(Expr, Vec<Declaration>, Vec<Case>),
    Labeled(Name, Block),
    Break(Option<Name>),
    Continue(Option<Name>),
    Return(Expr),
}

pub struct Loop {
    pub labels: Vec<Name>,
    pub test_before: Option<Expr>,
    pub body: Block,
    pub update: Option<Expr>,
    pub test_after: Option<Expr>,
}

pub struct ForOf {
    pub labels: Vec<Name>,
    /// What each round declares. With none, the pattern is assigned to.
    pub declarations: Vec<Declaration>,
    pub pattern: Pattern,
    pub list: Expr,
    pub body: Block,
}

pub struct Case {
    /// None for `default`.
    pub test: Option<Expr>,
    pub statements: Vec<Statement>,
}

pub struct Expr {
    pub at: Position,
    pub kind: ExprKind,
}

pub enum ExprKind {
    Undefined,
    Null,
    Bool(bool),
    Number(f64),
    Text(Name),
    Variable(Name),
    Member(Box<Expr>, Key),
    Call(Box<Expr>, Vec<Expr>),
    /// The extent of an optional chain.
    Chain(Box<Expr>),
    /// What stands before a `?.`.
    Optional(Box<Expr>),
    Unary(UnaryOperator, Box<Expr>),
    Binary(BinaryOperator, Box<Expr>, Box<Expr>),
    Logical(LogicalOperator, Box<Expr>, Box<Expr>),
    Conditional(Box<Expr>, Box<Expr>, Box<Expr>),
    Sequence(Vec<Expr>),
    Assign(Box<Pattern>, Box<Expr>),
    Modify(Box<Expr>, Modification),
    Array(Vec<Expr>),
    Object(Vec<(Name, Expr)>),
    Function(Rc<Function>),
}

/// An assignment that reads its target first.
pub enum Modification {
    Binary(BinaryOperator, Box<Expr>),
    Logical(LogicalOperator, Box<Expr>),
    Update { operator: BinaryOperator, prefix: bool },
}

pub enum Key {
    Named(Name, Position),
    Index(Box<Expr>),
}

pub enum Pattern {
    /// A variable or a member.
    Target(Expr),
    Object(Position, Vec<(Name, Position, Element)>),
    Array(Position, Vec<Option<Element>>),
}

pub struct Element {
    pub pattern: Pattern,
    pub default: Option<Expr>,
}

pub const NO_STRINGS: &str = "a kernel has no strings but the members of enums, which it can only compare and assign: use numbers, or run the system as `each` instead";

/// The variable that `this` is read as.
pub const THIS: &str = "this";

impl Pattern {
    fn collect_names(&self, names: &mut Vec<Name>) {
        match self {
            Self::Target(Expr { kind: ExprKind::Variable(name), .. }) => names.push(name.clone()),
            Self::Target(_) => {}
            Self::Object(_, properties) => {
                for (_, _, element) in properties {
                    element.pattern.collect_names(names);
                }
            }
            Self::Array(_, elements) => {
                for element in elements.iter().flatten() {
                    element.pattern.collect_names(names);
                }
            }
        }
    }
}
