//! Keys that are data, such as ids, addresses and people's names. A shape that is kept has none.

use super::shape::{FieldShape, ObjectShape, ResultShape};
use crate::secrets;

const MAX_NAME_BYTES: usize = 40;
const MAX_NAME_DIGITS: usize = 3;
/// More fields of one type than this are a table.
const MAX_ALIKE_FIELDS: usize = 20;
/// The parts that like records play in one object. Only these are known not to be people's or things' names.
const ROLES: &str = "from to cc bcc reply sender recipient receiver author committer creator owner assignee assigner \
    reporter reviewer requester approver user actor created updated modified edited closed merged deleted \
    source target origin destination src dst base head parent child local remote client server request response \
    input output old new before after previous prev current next first last latest start end min max \
    left right top bottom inner outer primary secondary home away work billing shipping buyer seller payer payee \
    debit credit bid ask departure arrival pickup dropoff expected actual desired original default \
    small medium large thumbnail read write sent received inbound outbound";

impl ResultShape {
    /// Keeps only the types of the fields whose keys look like data.
    pub(super) fn drop_data_keys(&mut self) {
        if let Some(object) = &mut self.object {
            let is_map = is_map(object);
            let (data, names) =
                object.fields.drain(..).partition::<Vec<_>, _>(|field| is_map || !is_name(&field.name));
            object.fields = names;
            data.into_iter().for_each(|field| object.add_unnamed(field));
        }
        self.children().for_each(Self::drop_data_keys);
    }
}

/// Whether even the keys that read as names are data, to judge by their neighbours.
fn is_map(ObjectShape { fields, .. }: &ObjectShape) -> bool {
    let odd_keys = fields.iter().filter(|field| !is_name(&field.name)).count();
    let are_alike = fields.windows(2).all(|pair| pair[0].shape == pair[1].shape);
    let are_records = fields.len() > 1 && fields.windows(2).all(|pair| are_like_records(&pair[0], &pair[1]));
    let are_roles = 2 * fields.iter().filter(|field| is_role(&field.name)).count() > fields.len();
    3 * odd_keys >= fields.len().max(1)
        || (are_records && !are_roles)
        || (are_alike && fields.len() > MAX_ALIKE_FIELDS)
}

/// Whether both are objects, and share most of their keys.
fn are_like_records(a: &FieldShape, b: &FieldShape) -> bool {
    let (Some(a), Some(b)) = (&a.shape.object, &b.shape.object) else { return false };
    let shared = a.fields.iter().filter(|field| b.fields.iter().any(|other| other.name == field.name));
    2 * shared.count() > a.fields.len().max(b.fields.len())
}

/// By its first word, as in `billing_address` or `homeTeam`.
fn is_role(key: &str) -> bool {
    let is_word_end = |rest: &str| !rest.starts_with(|c: char| c.is_ascii_lowercase());
    let starts_with =
        |role: &str| key.get(..role.len()).is_some_and(|start| start.eq_ignore_ascii_case(role));
    ROLES.split(' ').any(|role| starts_with(role) && is_word_end(&key[role.len()..]))
}

/// Whether a programmer could have chosen it.
fn is_name(key: &str) -> bool {
    let word = key.trim_start_matches(['_', '$', '@']);
    let digit_runs = word.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty());
    key.len() <= MAX_NAME_BYTES
        && word.starts_with(|c: char| c.is_ascii_alphabetic())
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && digit_runs.clone().count() <= 1
        && digit_runs.map(str::len).sum::<usize>() <= MAX_NAME_DIGITS
        && !secrets::is_token(key)
        && secrets::is_clean(key)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(samples: &[&str]) -> String {
        let mut shape = ResultShape::default();
        for json in samples {
            shape.merge(ResultShape::of_json(json));
            shape.drop_data_keys();
        }
        shape.written(200)
    }

    #[test]
    fn names_and_types_are_kept_in_order() {
        let rows =
            r#"{"rows": [{"sha256": "a", "id": 1}, {"sha256": null, "id": 9007199254740993, "tags": []}]}"#;
        assert_eq!(kept(&[rows]), "{rows: {sha256: string | null, id: number | bigint, tags?: unknown[]}[]}");
        assert_eq!(kept(&["[1]", "[true]", r#""a""#]), "(number | boolean)[] | string");
    }

    #[test]
    fn like_records_keep_the_names_of_their_roles_only() {
        let pair = |a: &str, b: &str| kept(&[&format!(r#"{{"{a}": {{"id": 1}}, "{b}": {{"id": 2}}}}"#)]);
        for (a, b) in [("from", "to"), ("homeTeam", "awayTeam"), ("billing_address", "shipping_address")] {
            assert_eq!(pair(a, b), format!("{{{a}: {{id: number}}, {b}: {{id: number}}}}"));
        }
        for (a, b) in [("tom", "maxine"), ("max", "ann"), ("new_york", "paris")] {
            assert_eq!(pair(a, b), "{[key: string]: {id: number}}");
        }
    }

    #[test]
    fn keys_that_are_data_are_not() {
        for key in ["ann@example.com", "Ann Lee", "2024-01-01", "U024BE7LH", "src/a.rs", "a1b2c3", "ann-lee"]
        {
            assert_eq!(kept(&[&format!(r#"{{"{key}": 1, "bob": 2}}"#)]), "{[key: string]: number}");
        }
        let people = [r#"{"ann": {"age": 1}}"#, r#"{"bob": {"age": 2}}"#, r#"{"eve": {"age": 3}}"#];
        assert_eq!(kept(&people), "{[key: string]: {age: number}}");
    }
}
