//! Assignment and destructuring.

use super::Lowering;
use super::dynamic::{Dynamic, Kind};
use crate::kernel::diagnostic::{Outcome, Position};
use crate::kernel::syntax::{Element, Expr, ExprKind, Key, Modification, Name, Pattern};

#[derive(Clone, Copy)]
pub enum Mode {
    /// Gives a declared name its first value.
    Initialize,
    Assign,
}

/// Something to read or write, with its object and index already evaluated.
pub enum Place {
    Variable(Name, Position),
    Property(Dynamic, Name, Position),
    Indexed(Dynamic, Dynamic, Position),
}

impl Lowering<'_> {
    pub fn place(&mut self, target: &Expr) -> Outcome<Place> {
        match &target.kind {
            ExprKind::Variable(name) => Ok(Place::Variable(name.clone(), target.at)),
            ExprKind::Member(object, Key::Named(name, at)) => {
                if matches!(&object.kind, ExprKind::Variable(module) if is_import_alias(module) && self.lookup(module).is_none())
                {
                    return self.refuse_outsider(name, *at);
                }
                Ok(Place::Property(self.expression(object)?, name.clone(), *at))
            }
            ExprKind::Member(object, Key::Index(index)) => {
                Ok(Place::Indexed(self.expression(object)?, self.expression(index)?, index.at))
            }
            _ => unreachable!("the parser allows no other target"),
        }
    }

    pub fn read(&mut self, place: &Place) -> Outcome<Dynamic> {
        match place {
            Place::Variable(name, at) => self.read_variable(name, *at),
            Place::Property(object, name, at) => self.read_property(object, name, *at),
            Place::Indexed(array, index, at) => self.read_element(array, index, *at),
        }
    }

    fn write(&mut self, place: &Place, value: &Dynamic) -> Outcome<()> {
        match place {
            Place::Variable(name, at) => self.write_variable(name, *at, value.clone()),
            Place::Property(object, name, at) => self.write_property(object, name, value, *at),
            Place::Indexed(array, index, at) => self.write_element(array, index, value, *at),
        }
    }

    pub fn assign(&mut self, pattern: &Pattern, value: &Expr) -> Outcome<Dynamic> {
        self.fill(pattern, Mode::Assign, |this| this.expression(value))
    }

    pub fn destructure(&mut self, pattern: &Pattern, value: Dynamic, mode: Mode) -> Outcome<()> {
        self.fill(pattern, mode, |_| Ok(value)).map(drop)
    }

    /// Takes the value lazily, because JavaScript evaluates a target's object before the value.
    fn fill(
        &mut self,
        pattern: &Pattern,
        mode: Mode,
        value: impl FnOnce(&mut Self) -> Outcome<Dynamic>,
    ) -> Outcome<Dynamic> {
        let place = match pattern {
            Pattern::Target(target) => Some(self.place(target)?),
            _ => None,
        };
        let value = value(self)?;
        match (place, mode) {
            (Some(Place::Variable(name, _)), Mode::Initialize) => {
                let binding = self.lookup(&name).expect("declarations are hoisted");
                self.state.cells.insert(binding.cell, value.clone());
            }
            (Some(place), _) => self.write(&place, &value)?,
            (None, _) => self.take_apart(pattern, &value, mode)?,
        }
        Ok(value)
    }

    fn take_apart(&mut self, pattern: &Pattern, whole: &Dynamic, mode: Mode) -> Outcome<()> {
        match pattern {
            Pattern::Object(at, properties) => {
                let whole = self.require_present(whole, *at)?;
                for (name, at, element) in properties {
                    self.fill_element(element, mode, &|this| {
                        this.read_property(&whole, name, *at)
                    })?;
                }
            }
            Pattern::Array(at, elements) => {
                for (index, element) in elements.iter().enumerate() {
                    let index = self.literal(index as f64).into();
                    if let Some(element) = element {
                        self.fill_element(element, mode, &|this| {
                            this.read_element(whole, &index, *at)
                        })?;
                    }
                }
            }
            Pattern::Target(_) => unreachable!("a target is written whole"),
        }
        Ok(())
    }

    pub fn fill_element(
        &mut self,
        element: &Element,
        mode: Mode,
        value: &dyn Fn(&mut Self) -> Outcome<Dynamic>,
    ) -> Outcome<()> {
        self.fill(&element.pattern, mode, |this| {
            let value = value(this)?;
            let Some(default) = &element.default else {
                return Ok(value);
            };
            let missing = this.is(&value, Kind::is_undefined);
            this.branch(missing, |this| this.expression(default), |_| Ok(value))
        })
        .map(drop)
    }

    pub fn modify(&mut self, target: &Expr, modification: &Modification) -> Outcome<Dynamic> {
        let place = self.place(target)?;
        let old = self.read(&place)?;
        let store = |this: &mut Self, new: Dynamic| this.write(&place, &new).map(|()| new);
        match modification {
            Modification::Binary(operator, operand) => {
                let new = self.binary(*operator, &old, target.at, operand)?;
                store(self, new)
            }
            Modification::Logical(operator, operand) => self.logical(*operator, old, |this| {
                let new = this.expression(operand)?;
                store(this, new)
            }),
            Modification::Update { operator, prefix } => {
                let old = self.number_of(&old, target.at)?;
                let one = self.literal(1.0);
                let new = self.numeric(*operator, old, one);
                let new = store(self, new)?;
                Ok(if *prefix { new } else { old.into() })
            }
        }
    }
}

/// Vitest, and esbuild when it writes CommonJS, turn an imported `MAX` into `alias.MAX`.
fn is_import_alias(name: &str) -> bool {
    ["__vite_ssr_import_", "__vi_import_", "import_"].iter().any(|prefix| name.starts_with(prefix))
}
