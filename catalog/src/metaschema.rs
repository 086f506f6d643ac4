//! Checking a schema against the draft that it declares.

use jsonschema::ValidationError;
use serde_json::Value;

/// The first thing that makes `root` invalid in its draft, or else in 2020-12.
pub fn error(root: &Value) -> Option<ValidationError<'_>> {
    // Choosing the draft here means that an unknown `$schema` is never looked up.
    let declared = root["$schema"].as_str().unwrap_or_default();
    let validate = match declared {
        _ if declared.contains("draft-04") => jsonschema::draft4::meta::validate,
        _ if declared.contains("draft-06") => jsonschema::draft6::meta::validate,
        _ if declared.contains("draft-07") => jsonschema::draft7::meta::validate,
        _ if declared.contains("2019-09") => jsonschema::draft201909::meta::validate,
        _ => jsonschema::draft202012::meta::validate,
    };
    validate(root).err()
}
