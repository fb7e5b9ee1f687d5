//! What JavaScript has made of a replicator's options.

use napi_derive::napi;

use super::values::ReadonlyArray;
use crate::error::{Error, Result};
use crate::query::QueryId;
use crate::replication::Format;
use crate::replication::config::{
    Address, ChannelConfig, Config, EVERYONE, FIRST_TEAM, IN_VIEW, Interest, MAX_TEAMS, OWNER,
    Ownership, PartConfig, TilemapConfig,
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
    /// The field of an event that `to` names, and that of a component.
    pub own_key: Option<u32>,
    pub key: Option<u32>,
    /// An event has one.
    pub subscription: Option<u32>,
    pub is_tilemap: bool,
    pub is_predicted: bool,
}

#[napi(object, object_to_js = false)]
pub struct InterestConfig {
    pub axes: ReadonlyArray<u32>,
    pub radius: Option<u32>,
    pub cell_size: f64,
    pub query: u32,
}

#[napi(object, object_to_js = false)]
pub struct ReplicationConfig {
    pub listed: ReadonlyArray<Listed>,
    pub interest: Option<InterestConfig>,
    pub owner: Option<u32>,
    pub are_ancestors_owners: bool,
    pub mask: Option<u32>,
    pub disabled: u32,
    pub child_of: u32,
    pub manifest: ReadonlyArray<u8>,
}

impl ReplicationConfig {
    pub fn resolve(self, registry: &Registry) -> Result<Config> {
        let mut config = Config {
            parts: Vec::new(),
            channels: Vec::new(),
            tilemaps: Vec::new(),
            interest: self.interest.map(|it| Interest {
                axes: it.axes.into_iter().map(FieldId).collect(),
                radius: it.radius.map(FieldId),
                cell_size: it.cell_size,
                query: QueryId(it.query).into(),
            }),
            ownership: match self.owner {
                Some(field) => Ownership::Named(FieldId(field)),
                None if self.are_ancestors_owners => Ownership::Ancestors,
                None => Ownership::Themselves,
            },
            mask: self.mask.map(FieldId),
            teams: Vec::new(),
            disabled: ComponentId(self.disabled),
            child_of: ComponentId(self.child_of),
            jump_audiences: !0,
            manifest: self.manifest.0,
        };
        for listed in self.listed {
            listed.add_to(&mut config, registry)?;
        }
        if let Some(&axis) = config.interest.as_ref().and_then(|it| it.axes.first()) {
            let position = registry.owner(axis)?;
            let part = config.parts.iter().find(|part| part.component == position);
            config.jump_audiences = part.map_or(!EVERYONE, |part| part.audience);
        }
        Ok(config)
    }
}

impl Listed {
    fn add_to(self, config: &mut Config, registry: &Registry) -> Result<()> {
        let (component, listed) = (ComponentId(self.component), config.listed());
        if self.is_tilemap {
            config.tilemaps.push(TilemapConfig { component, listed });
            return Ok(());
        }
        let fields = registry.component(component)?.fields.iter().zip(self.fields);
        let width = |format: &FieldFormat| format.text_width.map(|width| width as usize);
        let formats: Vec<_> =
            fields.map(|(field, it)| Format::new(field, it.step, it.members, width(&it))).collect();
        let team = self.key.map(|key| team(&mut config.teams, FieldId(key))).transpose()?;
        if let Some(id) = self.subscription {
            let own = (0..formats.len()).find(|&at| Some(component.field(at).0) == self.own_key);
            let address = match (&*self.to, own, team) {
                ("owner", Some(field), _) => Address::Owner(field),
                ("seeing", Some(field), _) => Address::Seeing(field),
                ("sameAs", Some(field), Some(team)) => Address::SameAs(field, team),
                ("all", ..) => Address::Everyone,
                _ => return Err(Error::Corrupt("an unknown address")),
            };
            let subscription = Subscription { component, id };
            config.channels.push(ChannelConfig { listed, formats, address, subscription });
            return Ok(());
        }
        let audience = match (&*self.to, team) {
            ("view", _) => IN_VIEW,
            ("all", _) => EVERYONE,
            ("owner", _) => OWNER,
            ("sameAs", Some(team)) => FIRST_TEAM << team,
            _ => return Err(Error::Corrupt("an unknown audience")),
        };
        let is_predicted = self.is_predicted;
        config.parts.push(PartConfig { component, listed, formats, audience, is_predicted });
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
