//! The store under test: SQLite, or the Redis server whose address is in `TEST_STORE`.

use super::Sandbox;
use super::upstream::CONFIG;

pub fn shared_store() -> Option<String> {
    std::env::var("TEST_STORE").ok()
}

impl Sandbox {
    /// Writes a config that uses the store under test. As with SQLite, each config has state of its own.
    pub fn config(&self, name: &str, config: &str) -> &Self {
        let keys = |url| format!("store = '{url}'\nstore_prefix = '{}'\n", self.store_prefix(name));
        self.write(name, shared_store().map(keys).unwrap_or_default() + config)
    }

    /// All that is stored, as text.
    pub fn stored(&self) -> String {
        let each = "local kind = redis.call('TYPE', key).ok
            found = found .. key .. cjson.encode(kind == 'stream' and redis.call('XRANGE', key, '-', '+')
                or kind == 'zset' and redis.call('ZRANGE', key, 0, -1) or redis.call('GET', key))";
        self.for_each_key(each).unwrap_or_else(|| {
            let files = std::fs::read_dir(self.path(".state")).unwrap();
            let bytes = files.flat_map(|file| std::fs::read(file.unwrap().path()).unwrap_or_default());
            String::from_utf8_lossy(&Vec::from_iter(bytes)).into_owned()
        })
    }

    /// Brings the end of each record this much nearer.
    pub fn age_records(&self, seconds: u64) {
        let each = format!("redis.call('PEXPIRE', key, redis.call('PTTL', key) - {seconds}000)");
        if self.for_each_key(&each).is_none() {
            let store = rusqlite::Connection::open(self.path(".state/state.db")).unwrap();
            store.execute(&format!("UPDATE records SET expires = expires - {seconds}"), []).unwrap();
        }
    }

    /// Runs Lua on each `key` of the main config, and gives `found`. `None` with SQLite.
    fn for_each_key(&self, lua: &str) -> Option<String> {
        let mut store = redis::Client::open(shared_store()?).unwrap().get_connection().unwrap();
        let script = format!(
            "local found = '' for _, key in ipairs(redis.call('KEYS', ARGV[1])) do {lua} end return found"
        );
        Some(redis::Script::new(&script).arg(self.store_prefix(CONFIG) + ":*").invoke(&mut store).unwrap())
    }

    fn store_prefix(&self, config: &str) -> String {
        blake3::hash(self.path(config).as_os_str().as_encoded_bytes()).to_string()
    }
}
