//! Whether SQL changes or removes what exists.
//!
//! The server's dialect is not known, and dialects disagree on where a string or a comment ends. So the text
//! is read in several, and one reading that destroys is enough.

use std::collections::BTreeSet;

use sqlparser::ast::{Insert, OnConflictAction, OnInsert, Query, SetExpr, SqliteOnConflict, Statement};
use sqlparser::dialect::{Dialect, MsSqlDialect, MySqlDialect, PostgreSqlDialect, SQLiteDialect};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, Tokenizer};

/// No statement destroys anything without one of these.
const VERBS: &[&str] =
    &["ALTER", "DELETE", "DROP", "MERGE", "OVERWRITE", "REPLACE", "REVOKE", "TRUNCATE", "UPDATE", "UPSERT"];
/// These run code that the parser sees only as a string or a name.
const RUNNERS: &[&str] = &["CALL", "DECLARE", "DO", "EXEC", "EXECUTE", "PREPARE"];
/// The other words that a script commonly starts with.
const OPENERS: &[&str] = &[
    "BEGIN", "COMMIT", "CREATE", "EXPLAIN", "IF", "INSERT", "PRAGMA", "SELECT", "SET", "START", "USE", "WITH",
];
/// A syntax tree is built and dropped by recursion, so a longer or deeper statement counts as unparsed.
const MAX_TOKENS: usize = 2_000;
const MAX_DEPTH: usize = 16;

/// How sure it is that a text is meant as SQL, which decides what counts when it does not parse.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Certainty {
    /// Nothing counts.
    Possible,
    /// Its verbs count if it starts as SQL does.
    Likely,
    /// Its verbs count.
    Certain,
}

type Verbs = BTreeSet<&'static str>;

/// What one dialect makes of a text.
#[derive(Default)]
struct Reading {
    /// The verbs of the statements that parse, and destroy.
    parsed: Verbs,
    /// The verbs of those that do not parse.
    unparsed: Verbs,
    /// Those of them that open their statement, or that it may run from a string.
    running: Verbs,
    starts_as_sql: bool,
    has_syntax_error: bool,
}

/// The destructive verbs among the words of a text, wherever they stand.
pub(super) fn mentioned_verbs(text: &str) -> Verbs {
    text.split(|c: char| !c.is_ascii_alphabetic()).filter_map(|word| among(VERBS, word)).collect()
}

/// The verbs with which `sql` destroys something. Empty if it does not.
pub(super) fn destructive_verbs(sql: &str, certainty: Certainty) -> Verbs {
    let dialects: [&dyn Dialect; 4] =
        [&PostgreSqlDialect {}, &MySqlDialect {}, &SQLiteDialect {}, &MsSqlDialect {}];
    let readings: Vec<_> = dialects.into_iter().filter_map(|dialect| read(sql, dialect)).collect();
    if readings.is_empty() && certainty == Certainty::Certain {
        return mentioned_verbs(sql);
    }
    let is_understood = readings.iter().any(|reading| !reading.has_syntax_error);
    let mut verbs = Verbs::new();
    for reading in readings {
        verbs.extend(reading.parsed);
        if certainty == Certainty::Certain || (certainty == Certainty::Likely && reading.starts_as_sql) {
            verbs.extend(reading.running);
            verbs.extend(reading.unparsed.into_iter().filter(|_| !is_understood));
        }
    }
    verbs
}

/// `None` if a string or a comment never ends in this dialect.
fn read(sql: &str, dialect: &dyn Dialect) -> Option<Reading> {
    let mut tokens = Tokenizer::new(dialect, sql).tokenize().ok()?;
    tokens.retain(|token| !matches!(token, Token::Whitespace(_)));
    let opens = |token| [VERBS, RUNNERS, OPENERS].iter().any(|words| keyword(words, token).is_some());
    let first = tokens.iter().find(|token| matches!(token, Token::Word(_)));
    let mut reading = Reading { starts_as_sql: first.is_some_and(opens), ..Reading::default() };
    let mut runs_code = false;
    for statement in tokens.split(|token| *token == Token::SemiColon) {
        let Some(opening) = statement.first() else { continue };
        runs_code |= keyword(RUNNERS, opening).is_some()
            || statement.iter().any(|token| keyword(&["EXEC", "EXECUTE"], token).is_some());
        let verbs: Verbs = (0..statement.len()).filter_map(|at| verb_at(statement, at)).collect();
        match parse(statement, dialect) {
            Some(parsed) if is_harmless(&parsed) && !has_delete_from(statement) => {}
            Some(_) => reading.parsed.extend(verbs),
            None => {
                reading.has_syntax_error = true;
                reading.running.extend(keyword(VERBS, opening));
                reading.unparsed.extend(verbs);
            }
        }
    }
    if runs_code {
        reading.running.extend(mentioned_verbs(sql));
    }
    Some(reading)
}

/// The verb at this position, unless it is a name, a function or a lock: `t.drop`, `replace(…)`, `FOR UPDATE`.
fn verb_at(tokens: &[Token], at: usize) -> Option<&'static str> {
    let verb = keyword(VERBS, &tokens[at])?;
    let is_name_or_lock = |before: &Token| {
        *before == Token::Period || (verb == "UPDATE" && keyword(&["FOR"], before).is_some())
    };
    let is_function = matches!(verb, "REPLACE" | "TRUNCATE") && tokens.get(at + 1) == Some(&Token::LParen);
    (!is_function && !tokens[..at].last().is_some_and(is_name_or_lock)).then_some(verb)
}

/// SQL Server needs no semicolon, and the parser takes the verb of `SELECT 1 DELETE FROM t` for an alias.
fn has_delete_from(tokens: &[Token]) -> bool {
    let is_pair =
        |pair: &[Token]| keyword(&["DELETE"], &pair[0]).is_some() && keyword(&["FROM"], &pair[1]).is_some();
    tokens.first().and_then(|first| keyword(&["EXPLAIN"], first)).is_none() && tokens.windows(2).any(is_pair)
}

fn parse(tokens: &[Token], dialect: &dyn Dialect) -> Option<Statement> {
    if tokens.len() > MAX_TOKENS {
        return None;
    }
    let mut parser = Parser::new(dialect).with_recursion_limit(MAX_DEPTH).with_tokens(tokens.to_vec());
    parser.parse_statement().ok().filter(|_| parser.peek_token().token == Token::EOF)
}

/// Whether a statement that holds one of the verbs only names it, as `ON DELETE CASCADE` does.
fn is_harmless(statement: &Statement) -> bool {
    match statement {
        Statement::Query(query) => is_harmless_query(query),
        Statement::Insert(insert) => only_adds(insert),
        Statement::CreateTable(table) => {
            !table.or_replace && table.query.as_deref().is_none_or(is_harmless_query)
        }
        // With `ANALYZE`, which can also be an option, the statement runs.
        Statement::Explain { analyze, options, statement, .. } => {
            let analyzes =
                options.iter().flatten().any(|it| among(&["ANALYZE", "ANALYSE"], &it.name.value).is_some());
            !(*analyze || analyzes) || is_harmless(statement)
        }
        Statement::CreateIndex(_) | Statement::CreatePolicy(_) | Statement::Grant(_) => true,
        _ => false,
    }
}

fn is_harmless_query(query: &Query) -> bool {
    let mut tables = query.with.iter().flat_map(|with| &with.cte_tables);
    tables.all(|table| is_harmless_query(&table.query)) && is_harmless_body(&query.body)
}

fn is_harmless_body(body: &SetExpr) -> bool {
    match body {
        SetExpr::Select(_) | SetExpr::Values(_) | SetExpr::Table(_) => true,
        SetExpr::Query(query) => is_harmless_query(query),
        SetExpr::SetOperation { left, right, .. } => is_harmless_body(left) && is_harmless_body(right),
        SetExpr::Insert(statement) => is_harmless(statement),
        SetExpr::Update(_) | SetExpr::Delete(_) | SetExpr::Merge(_) => false,
    }
}

fn only_adds(insert: &Insert) -> bool {
    let keeps_rows = match &insert.on {
        None => true,
        Some(OnInsert::OnConflict(conflict)) => matches!(conflict.action, OnConflictAction::DoNothing),
        Some(_) => false,
    };
    let replaces = insert.overwrite || insert.replace_into || insert.or == Some(SqliteOnConflict::Replace);
    keeps_rows && !replaces && insert.source.as_deref().is_none_or(is_harmless_query)
}

fn keyword(words: &[&'static str], token: &Token) -> Option<&'static str> {
    match token {
        Token::Word(word) if word.quote_style.is_none() => among(words, &word.value),
        _ => None,
    }
}

fn among(words: &[&'static str], word: &str) -> Option<&'static str> {
    words.iter().copied().find(|known| known.eq_ignore_ascii_case(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn destroys(sql: &str, certainty: Certainty) -> bool {
        !destructive_verbs(sql, certainty).is_empty()
    }

    #[test]
    fn a_statement_that_destroys_is_found_wherever_it_stands() {
        for sql in [
            "uPdAtE beds SET crop = NULL",
            "SELECT 1; -- then\n/* tidy */ TRUNCATE beds",
            "ALTER TABLE beds DROP COLUMN crop",
            "WITH gone AS (DELETE FROM beds RETURNING *) SELECT count(*) FROM gone",
            "WITH old AS (SELECT 1) UPDATE beds SET crop = 1",
            "EXPLAIN (ANALYZE) DELETE FROM beds",
            "INSERT INTO beds VALUES (1) ON CONFLICT (id) DO UPDATE SET crop = 1",
            "INSERT OR REPLACE INTO beds VALUES (1)",
            "CREATE OR REPLACE TABLE beds (id int)",
            "SELECT 1 DELETE FROM beds",
            "SELECT * FROM #scratch DROP TABLE beds",
            "/*!50000 DROP TABLE beds */",
            r"SELECT '\'; DROP TABLE beds; --'",
            "DO $$ BEGIN DELETE FROM beds; END $$",
            "EXEC('DROP TABLE beds')",
            "DROP GADGET beds ON CLUSTER north",
            "DELETE FROM beds WHERE crop = 'unfinished",
        ] {
            assert!(destroys(sql, Certainty::Certain), "{sql}");
        }
    }

    #[test]
    fn a_verb_that_is_only_named_destroys_nothing() {
        for sql in [
            "SELECT 'a; DROP TABLE beds', \"delete\", b.update FROM beds b -- drop it",
            r"SELECT 'it\'s a drop'",
            "SELECT [delete], replace(crop, 'a', 'b'), truncate(size, 1) FROM beds",
            "BEGIN; SELECT * FROM beds FOR UPDATE; COMMIT",
            "CREATE TABLE rows (bed int REFERENCES beds ON DELETE CASCADE)",
            "INSERT INTO log VALUES ('delete') ON CONFLICT DO NOTHING",
            "EXPLAIN DELETE FROM beds",
            "GRANT UPDATE ON beds TO ann",
            "SELECT odd syntax here 'drop' ~~~ FROM",
        ] {
            assert!(!destroys(sql, Certainty::Certain), "{sql}");
        }
    }

    #[test]
    fn prose_is_not_taken_for_sql() {
        assert!(!destroys("which beds did we drop last year", Certainty::Likely));
        assert!(!destroys("delete old beds", Certainty::Possible));
        assert!(destroys("delete from beds", Certainty::Possible));
    }

    #[test]
    fn a_huge_or_deep_statement_is_judged_by_its_words() {
        for tail in ["1 + ".repeat(50_000), "1 + ".repeat(990), "(".repeat(1_000), "(SELECT ".repeat(500)] {
            assert!(destroys(&format!("DELETE FROM beds WHERE {tail} 1"), Certainty::Likely));
        }
    }
}
