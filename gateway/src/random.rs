//! Names that cannot be guessed.

/// 122 random bits, in hex.
pub fn token() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}
