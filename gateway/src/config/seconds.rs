//! A time as a config writes it.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A timeout, whole or not.
#[derive(Clone, Copy, PartialEq, PartialOrd, JsonSchema)]
pub struct Seconds(#[schemars(with = "f64")] pub Duration);

impl Seconds {
    /// Thirty days, so that no deadline overflows.
    pub const MAX: f64 = 2_592_000.0;
}

impl<'de> Deserialize<'de> for Seconds {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match f64::deserialize(deserializer) {
            Ok(seconds) if (0.0..=Self::MAX).contains(&seconds) => Ok(Self(Duration::from_secs_f64(seconds))),
            _ => Err(serde::de::Error::custom("a timeout is a number of seconds, such as 60, up to 30 days")),
        }
    }
}

impl Serialize for Seconds {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.subsec_nanos() {
            0 => serializer.serialize_u64(self.0.as_secs()),
            _ => serializer.serialize_f64(self.0.as_secs_f64()),
        }
    }
}
