//! Whether a setting is a secret, by what its name says and what its value looks like.

use toolcrib_catalog::text;

use crate::secrets::Likelihood;

/// These mark a secret even at the end of a longer word, as in `PGPASSWORD`.
const ENDINGS: [&str; 12] = [
    "token",
    "secret",
    "secrets",
    "password",
    "passwd",
    "passphrase",
    "credential",
    "credentials",
    "apikey",
    "accesskey",
    "authorization",
    "cookie",
];
const WORDS: [&str; 7] = ["auth", "pass", "pat", "bearer", "jwt", "sig", "dsn"];
/// These have everyday meanings too, so the rest of the name and the value decide.
const AMBIGUOUS: [&str; 5] = ["key", "keys", "session", "signature", "webhook"];
/// What a secret key is for.
const PURPOSES: [&str; 19] = [
    "access",
    "admin",
    "api",
    "app",
    "cipher",
    "client",
    "crypto",
    "decryption",
    "encrypt",
    "encryption",
    "hmac",
    "licence",
    "license",
    "master",
    "private",
    "root",
    "shared",
    "signing",
    "ssh",
];
/// What a key that is only a name may be the name of.
const NAMED_THINGS: [&str; 24] = [
    "board",
    "bucket",
    "cache",
    "component",
    "environment",
    "field",
    "flag",
    "foreign",
    "group",
    "issue",
    "object",
    "org",
    "organization",
    "partition",
    "primary",
    "project",
    "repo",
    "routing",
    "s3",
    "sort",
    "space",
    "team",
    "tenant",
    "workspace",
];
/// A name that ends in one of these is about a secret, as `AUTH_MODE` and `TOKEN_FILE` are.
const ABOUT: [&str; 14] = [
    "mode", "type", "method", "file", "path", "dir", "name", "user", "username", "host", "endpoint", "limit",
    "timeout", "prefix",
];
/// The same, but only if the value is in words, as that of `AUTH_PROVIDER` is.
const ABOUT_IF_WORDS: [&str; 12] = [
    "algorithm",
    "audience",
    "backend",
    "channel",
    "domain",
    "issuer",
    "provider",
    "realm",
    "region",
    "scope",
    "scopes",
    "strategy",
];
/// How the best-known issuers start their secrets.
const ISSUED: [&str; 10] =
    ["ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "sk-", "sk_live_", "sk_test_", "xoxb-", "xoxp-"];

/// More words than this are a passphrase.
const MAX_WORDS: usize = 3;
const MAX_WORD_LETTERS: usize = 14;
/// `v2`, `k8s` and `2024` may stand among words.
const MAX_ABBREVIATION: usize = 4;
const MIN_GENERATED: usize = 20;

/// `None` if it is no secret.
pub(super) fn likelihood(name: &str, value: &str) -> Option<Likelihood> {
    let name = text::words(name);
    let last = name.last()?;
    let is_secret = names_secret(&name);
    if !(is_secret || name.iter().any(|word| is_in(&AMBIGUOUS, word))) || is_in(&ABOUT, last) {
        return None;
    }
    let Some(words) = count_words(value).filter(|&words| words <= MAX_WORDS) else {
        return Some(Likelihood::Certain);
    };
    let is_purposed = name.iter().any(|word| is_in(&PURPOSES, word));
    let is_name_of_thing =
        name.windows(2).any(|pair| is_in(&NAMED_THINGS, &pair[0]) && is_in(&AMBIGUOUS, &pair[1]));
    if is_in(&ABOUT_IF_WORDS, last) || (is_name_of_thing && !is_secret && !is_purposed) {
        return None;
    }
    // A made-up secret tends to say what it is: `my-secret`, `test-key`.
    let said = text::words(value);
    let says_so = names_secret(&said) || said.iter().any(|word| is_in(&AMBIGUOUS, word));
    let is_certain = is_secret || is_purposed || says_so || words == MAX_WORDS;
    Some(if is_certain { Likelihood::Certain } else { Likelihood::Possible })
}

/// Whether a value is a secret under any name, because it starts as an issuer's do.
pub(super) fn is_issued(value: &str) -> bool {
    let is_long_run =
        |run: &str| run.len() >= MIN_GENERATED / 2 && run.contains(|c: char| c.is_ascii_digit());
    ISSUED.iter().filter_map(|prefix| value.strip_prefix(prefix)).any(|rest| {
        rest.len() >= MIN_GENERATED
            && !rest.contains([' ', '/', '.'])
            && rest.split(['-', '_']).any(is_long_run)
    })
}

/// Whether this is long, and mixes cases and digits as no name does. Ids in hex and UUIDs have one case.
pub(super) fn is_generated(value: &str) -> bool {
    let kinds = [char::is_ascii_lowercase, char::is_ascii_uppercase, char::is_ascii_digit];
    value.len() >= MIN_GENERATED
        && kinds.iter().all(|is_kind| value.chars().any(|c| is_kind(&c)))
        && count_words(value).is_none()
}

fn is_in(list: &[&str], word: &str) -> bool {
    list.contains(&word)
}

fn names_secret(words: &[String]) -> bool {
    let is_secret =
        |word: &String| is_in(&WORDS, word) || ENDINGS.iter().any(|ending| word.ends_with(ending));
    // Alone, PWD is the working folder.
    words.iter().any(is_secret) || (words.len() > 1 && words.last().is_some_and(|word| word == "pwd"))
}

/// The most words between two slashes or colons, if the value reads as words: `customer-platform`, `com.acme:web-v2`.
fn count_words(value: &str) -> Option<usize> {
    let (mut most, mut letters_in_words) = (0, 0);
    for segment in value.split(['/', ':']) {
        let mut count = 0;
        for piece in segment.split(['-', '_', '.', ' ', ',']) {
            let words = text::words(piece);
            if piece.chars().all(char::is_alphabetic) && words.iter().all(|word| is_pronounceable(word)) {
                count += words.len();
                letters_in_words += piece.len();
            } else if piece.len() > MAX_ABBREVIATION {
                return None;
            }
        }
        most = most.max(count);
    }
    (2 * letters_in_words >= value.chars().filter(|c| c.is_alphanumeric()).count()).then_some(most)
}

fn is_pronounceable(word: &str) -> bool {
    const VOWELS: [char; 6] = ['a', 'e', 'i', 'o', 'u', 'y'];
    (3..=MAX_WORD_LETTERS).contains(&word.len())
        && word.contains(VOWELS)
        && word.split(VOWELS).all(|consonants| consonants.len() <= 4)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_all(expected: Option<Likelihood>, settings: &str) {
        for (name, value) in settings.split("; ").filter_map(|setting| setting.split_once('=')) {
            assert_eq!(likelihood(name, value), expected, "{name}={value}");
        }
    }

    #[test]
    fn a_name_in_words_is_no_secret() {
        assert_all(
            None,
            "JIRA_PROJECT_KEY=billing-services; spaceKey=EngineeringHandbook; --sort-key=created_at_utc; \
             SONAR_PROJECT_KEY=com.acme:payments-api; S3_KEY=reports/2024/summary.csv; \
             AUTH_PROVIDER=google-workspace; SECRETS_REGION=eu-central-1",
        );
    }

    #[test]
    fn two_words_under_a_vague_name_may_be_one() {
        assert_all(
            Some(Likelihood::Possible),
            "WIDGET_KEY=weather-forecast; TMUX_SESSION=backend-development",
        );
    }

    #[test]
    fn keys_and_passphrases_are_secrets() {
        assert_all(
            Some(Likelihood::Certain),
            "PROJECT_KEY=4f9a81c7d3e5b2a6; PROJECT_KEY=AB12-CD34-EF56-GH78; TEAM_KEY=qWxZrTpLmNbVcKdJ; \
             PROJECT_KEY=correct-horse-battery-staple; PROJECT_API_KEY=purple-elephant; MYSQL_PWD=purple-elephant; \
             ENCRYPTION_KEY=purple-elephant; SHOP_KEY=purple-elephant-dances; SHOP_KEY=another-secret; \
             SHOP_KEY=purple-elephant!; SESSION_ID=9b1deb4d-3b7d-4bad-9bdd-2b0d7b3dcb6d",
        );
    }
}
