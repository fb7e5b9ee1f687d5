//! What JavaScript has made of a replicator's options.

use napi_derive::napi;

use super::values::ReadonlyArray;
use crate::error::{Error, Result};
use crate::replication::Format;
use crate::replication::config::{
    Address, ChannelConfig, Config, Deaths, EVERYONE, FIRST_TEAM, IN_VIEW, MAX_TEAMS, OWNER,
    PartConfig,
};
use crate::schema::{ComponentId, FieldId, Registry};
use crate::store::changes::Subscription;

#[napi(object, object_to_js = false)]
pub struct FieldFormat {
    pub step: Option<f64>,
    pub members: Option<u32>,
    pub text_width: Option<u32>,
}

#[napi(object, object_to_js = false)]
pub struct Listed {
    pub component: u32,
    pub fields: ReadonlyArray<FieldFormat>,
    #[napi(ts_type = "'view' | 'all' | 'owner' | 'sameAs' | 'seeing'")]
    pub to: String,
    /// The number of the field that `to` names.
    pub key: Option<u32>,
    /// An event has one.
    pub subscription: Option<u32>,
}

#[napi(object, object_to_js = false)]
pub struct ReplicationConfig {
    pub listed: ReadonlyArray<Listed>,
    pub axes: ReadonlyArray<u32>,
    pub owner: Option<u32>,
    /// To the deaths of the entities that have it, if an event goes to owners.
    pub owner_subscription: Option<u32>,
    pub disabled: u32,
    pub manifest: ReadonlyArray<u8>,
}

impl ReplicationConfig {
    pub fn resolve(self, registry: &Registry) -> Result<Config> {
        let mut config = Config {
            parts: Vec::new(),
            channels: Vec::new(),
            axes: self.axes.into_iter().map(FieldId).collect(),
            owner: self.owner.map(FieldId),
            deaths: None,
            teams: Vec::new(),
            disabled: ComponentId(self.disabled),
            jump_audiences: !0,
            manifest: self.manifest.0,
        };
        if let (Some(field), Some(id)) = (config.owner, self.owner_subscription) {
            let subscription = Subscription { component: registry.owner(field)?, id };
            config.deaths = Some(Deaths { subscription, field });
        }
        for listed in self.listed {
            listed.add_to(&mut config, registry)?;
        }
        if let Some(&axis) = config.axes.first() {
            let position = registry.owner(axis)?;
            let part = config.parts.iter().find(|part| part.component == position);
            config.jump_audiences = part.map_or(!EVERYONE, |part| part.audience);
        }
        Ok(config)
    }
}

impl Listed {
    fn add_to(self, config: &mut Config, registry: &Registry) -> Result<()> {
        let component = ComponentId(self.component);
        let fields = registry.component(component)?.fields.iter().zip(self.fields);
        let width = |format: &FieldFormat| format.text_width.map(|width| width as usize);
        let formats =
            fields.map(|(field, it)| Format::new(field, it.step, it.members, width(&it))).collect();
        let key = self.key.map(FieldId);
        if let Some(subscription) = self.subscription {
            let position = |key| (0..).take(256).find(|&at| Some(component.field(at)) == key);
            let address = match (&*self.to, position(key)) {
                ("owner", Some(field)) => Address::Owner(field),
                ("seeing", Some(field)) => Address::Seeing(field),
                ("all", _) => Address::Everyone,
                _ => return Err(Error::Corrupt("an unknown address")),
            };
            config.channels.push(ChannelConfig { component, formats, address, subscription });
            return Ok(());
        }
        let audience = match (&*self.to, key) {
            ("view", _) => IN_VIEW,
            ("all", _) => EVERYONE,
            ("owner", _) => OWNER,
            ("sameAs", Some(key)) => FIRST_TEAM << team(&mut config.teams, key)?,
            _ => return Err(Error::Corrupt("an unknown audience")),
        };
        config.parts.push(PartConfig { component, formats, audience });
        Ok(())
    }
}

fn team(teams: &mut Vec<FieldId>, key: FieldId) -> Result<usize> {
    if let Some(place) = teams.iter().position(|&team| team == key) {
        return Ok(place);
    }
    if teams.len() == MAX_TEAMS as usize {
        let message = format!("sameAs may name at most {MAX_TEAMS} different fields");
        return Err(Error::InvalidArgument(message));
    }
    teams.push(key);
    Ok(teams.len() - 1)
}
