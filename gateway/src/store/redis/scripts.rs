//! The operations that take several commands, as Lua, which the server runs atomically.
//!
//! A server that is short of memory may evict a record without a word, and the default policy of managed ones
//! evicts any key that expires. So each claim is also listed in one sorted set that never expires, scored by the
//! end of its life. A claim that is listed and has no record was evicted.

use std::sync::LazyLock;

use redis::Script;

const NOW: &str = "local time = redis.call('TIME')
    local now = time[1] * 1000 + math.floor(time[2] / 1000)\n";

/// Takes the record and the list of claims, then the old value, the new one and its life. Values are JSON and
/// never empty, so the empty string stands for none.
pub static SWAP: LazyLock<Script> = LazyLock::new(|| {
    let swap = "if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return 0 end
        if ARGV[2] == '' then
            redis.call('DEL', KEYS[1])
            redis.call('ZREM', KEYS[2], KEYS[1])
        else
            redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3])
            redis.call('ZADD', KEYS[2], 'XX', now + ARGV[3], KEYS[1])
        end
        return 1";
    Script::new(&[NOW, swap].concat())
});

/// Takes the same keys, then the value and its life.
///
/// An `allkeys` policy can evict the list too. It holds an entry that never ends, so a missing list is either new
/// or evicted, and it is taken for new only if the server cannot have evicted it. Managed servers often forbid
/// CONFIG, but not INFO.
pub static CLAIM: LazyLock<Script> = LazyLock::new(|| {
    let claim = "if redis.call('EXISTS', KEYS[1]) == 1 then return 'taken' end
        if tonumber(redis.call('ZSCORE', KEYS[2], KEYS[1]) or 0) > now then return 'evicted' end
        local function says(section, pattern)
            local info = redis.pcall('INFO', section)
            return type(info) == 'string' and string.find(info, pattern)
        end
        if redis.call('EXISTS', KEYS[2]) == 0 and says('memory', 'maxmemory_policy:allkeys')
            and says('stats', 'evicted_keys:[1-9]') then return 'unknown' end
        redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
        redis.call('ZADD', KEYS[2], '+inf', 'list', now + ARGV[2], KEYS[1])
        redis.call('ZREMRANGEBYSCORE', KEYS[2], '-inf', now)
        return 'won'";
    Script::new(&[NOW, claim].concat())
});

/// An entry's id starts with the server's time in milliseconds.
pub static APPEND: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "for i = 3, #ARGV do redis.call('XADD', KEYS[1], '*', 'entry', ARGV[i]) end
         local oldest = math.max(0, redis.call('TIME')[1] * 1000 - ARGV[1])
         redis.call('XTRIM', KEYS[1], 'MINID', string.format('%.0f', oldest))
         redis.call('XTRIM', KEYS[1], 'MAXLEN', ARGV[2])
         redis.call('PEXPIRE', KEYS[1], ARGV[1])",
    )
});

pub static COUNT: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "local hits = redis.call('INCR', KEYS[1])
         if hits == 1 then redis.call('PEXPIRE', KEYS[1], ARGV[1]) end
         return {hits, redis.call('PTTL', KEYS[1])}",
    )
});
