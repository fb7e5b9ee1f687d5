use std::cell::Cell;
use std::rc::Rc;

use hashbrown::HashMap;

use super::Scalar;
use crate::error::{Error, Result};

/// Numbered by JavaScript, alike in every world, so that a bundle is encoded once for all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ComponentId(pub u32);

/// A component's fields take the numbers that follow its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FieldId(pub u32);

impl ComponentId {
    pub fn field(self, position: usize) -> FieldId {
        FieldId(self.0 + 1 + position as u32)
    }
}

#[derive(Debug)]
pub struct Field {
    pub name: String,
    pub scalar: Scalar,
    /// The bytes of one row's default value.
    pub initial: Rc<[Cell<u8>]>,
}

impl Field {
    pub fn width(&self) -> usize {
        self.initial.len()
    }
}

#[derive(Debug)]
pub struct Component {
    pub name: Rc<str>,
    pub fields: Vec<Field>,
}

/// What a number in a journal record stands for.
pub enum Item<'a> {
    Component(ComponentId),
    Field(FieldId, &'a Field),
}

/// The definitions that one world has met.
#[derive(Default)]
pub struct Registry {
    components: HashMap<ComponentId, Component>,
    owners: HashMap<FieldId, ComponentId>,
}

impl Registry {
    pub fn insert(&mut self, id: ComponentId, component: Component) -> Result<()> {
        let last =
            u32::try_from(component.fields.len()).ok().and_then(|fields| id.0.checked_add(fields));
        if !last.is_some_and(|last| (id.0..=last).all(|number| self.item(number).is_err())) {
            let name = &component.name;
            return Err(Error::InvalidArgument(format!("{name} is registered already")));
        }
        for position in 0..component.fields.len() {
            self.owners.insert(id.field(position), id);
        }
        self.components.insert(id, component);
        Ok(())
    }

    pub fn item(&self, number: u32) -> Result<Item<'_>> {
        if self.components.contains_key(&ComponentId(number)) {
            return Ok(Item::Component(ComponentId(number)));
        }
        let id = FieldId(number);
        Ok(Item::Field(id, self.field(id)?.1))
    }

    pub fn component(&self, id: ComponentId) -> Result<&Component> {
        self.components.get(&id).ok_or(Error::Corrupt("an unknown component"))
    }

    pub fn field(&self, id: FieldId) -> Result<(&Component, &Field)> {
        let owner = self.owners.get(&id).ok_or(Error::Corrupt("an unknown field"))?;
        let component = self.component(*owner)?;
        Ok((component, &component.fields[(id.0 - owner.0 - 1) as usize]))
    }
}
