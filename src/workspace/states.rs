//! The Salt states that a node's pillar produces.

use anyhow::Result;

use super::Workspace;
use crate::model::{Progress, Snapshot};
use crate::pillar::{Depth, Subject};
use crate::system::salt::{Answer, Preview};

impl Workspace {
    /// Renders `sls`, or else the node's applications, and compares them with those under `earlier`.
    /// Templates can run commands on this host, so only a user's own request may lead here.
    pub fn states(
        &self,
        subject: Subject,
        sls: &[String],
        earlier: Option<&Snapshot>,
        progress: &Progress,
    ) -> Result<Answer<Preview>> {
        let node = self.model().render(subject, Depth::Everything);
        let salt = &self.options.salt;
        let answer = salt.preview(self.model(), earlier, &node, sls, progress)?;
        Ok(answer.inspect(|preview| self.learn_secrets_of(preview)))
    }
}
