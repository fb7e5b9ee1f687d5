use hashbrown::HashMap;

use super::{Component, Field};
use crate::compact_sort::CompactSort;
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

    /// In the order of their names.
    pub fn by_name(&self) -> Vec<(ComponentId, &Component)> {
        let mut all: Vec<_> = self.components.iter().map(|(&id, it)| (id, it)).collect();
        all.sort_compact_by_key(|it| &it.1.name);
        all
    }

    /// Every field that holds entities, in the order of their numbers.
    pub fn references(&self) -> Vec<FieldId> {
        let is_reference = |id: &FieldId| self.field(*id).is_ok_and(|it| it.1.holds_entities);
        let mut fields: Vec<_> = self.owners.keys().copied().filter(is_reference).collect();
        fields.sort_compact();
        fields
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

    pub fn owner(&self, id: FieldId) -> Result<ComponentId> {
        self.owners.get(&id).copied().ok_or(Error::Corrupt("an unknown field"))
    }

    pub fn field(&self, id: FieldId) -> Result<(&Component, &Field)> {
        let owner = self.owner(id)?;
        let component = self.component(owner)?;
        Ok((component, &component.fields[(id.0 - owner.0 - 1) as usize]))
    }
}
