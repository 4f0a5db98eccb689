pub struct Theme;
impl Theme {
    pub fn load(_: Option<&str>, _: bool) -> anyhow::Result<Self> {
        Ok(Self)
    }
}
pub struct Start {
    pub subject: Option<crate::pillar::Subject>,
    pub master: Option<crate::source::Name>,
    pub events: Vec<crate::classify::Event>,
    pub salt: crate::system::salt::SaltOptions,
    pub theme: Theme,
    pub model: std::sync::Arc<crate::model::Snapshot>,
}
pub fn run(_: Start, _: bool, _: bool) -> anyhow::Result<()> {
    anyhow::bail!("the explorer is not built yet")
}
