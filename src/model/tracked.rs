//! Containers that remember what changed, so that a step is stored or undone as a whole.

use serde::{Serialize, de::DeserializeOwned};
use std::{collections::BTreeMap, ops::Deref};

/// A record's key and value as JSON. No value means that it was removed.
pub type Record = (String, Option<String>);

/// What the store needs from a container, whatever it holds.
pub trait Table {
    fn load(&mut self, key: &str, value: &str) -> serde_json::Result<()>;
    fn changes(&self) -> serde_json::Result<Vec<Record>>;
    /// Forgets the changes, once they are stored.
    fn keep(&mut self);
    fn undo(&mut self);
}

#[derive(Clone, Debug)]
pub struct Tracked<K, V> {
    map: BTreeMap<K, V>,
    before: BTreeMap<K, Option<V>>,
}

impl<K, V> Default for Tracked<K, V> {
    fn default() -> Self {
        Self { map: BTreeMap::new(), before: BTreeMap::new() }
    }
}

impl<K, V> Deref for Tracked<K, V> {
    type Target = BTreeMap<K, V>;
    fn deref(&self) -> &Self::Target {
        &self.map
    }
}

impl<K: Ord + Clone, V: Clone> Tracked<K, V> {
    fn touch(&mut self, key: &K) {
        if !self.before.contains_key(key) {
            self.before.insert(key.clone(), self.map.get(key).cloned());
        }
    }

    pub fn insert(&mut self, key: K, value: V) {
        self.touch(&key);
        self.map.insert(key, value);
    }

    pub fn remove(&mut self, key: &K) -> Option<V> {
        self.touch(key);
        self.map.remove(key)
    }

    pub fn get_mut(&mut self, key: &K) -> Option<&mut V> {
        self.touch(key);
        self.map.get_mut(key)
    }

    pub fn edit(&mut self, key: &K) -> &mut V
    where
        V: Default,
    {
        self.touch(key);
        self.map.entry(key.clone()).or_default()
    }

    pub fn clear(&mut self) {
        self.retain(|_, _| false);
    }

    pub fn retain(&mut self, keep: impl Fn(&K, &V) -> bool) {
        let gone: Vec<_> =
            self.map.iter().filter(|(key, value)| !keep(key, value)).map(|(key, _)| key.clone()).collect();
        for key in gone {
            self.remove(&key);
        }
    }
}

impl<K, V> Table for Tracked<K, V>
where
    K: Ord + Serialize + DeserializeOwned,
    V: PartialEq + Serialize + DeserializeOwned,
{
    fn load(&mut self, key: &str, value: &str) -> serde_json::Result<()> {
        self.map.insert(serde_json::from_str(key)?, serde_json::from_str(value)?);
        Ok(())
    }

    fn changes(&self) -> serde_json::Result<Vec<Record>> {
        let changed = self.before.iter().filter(|(key, old)| old.as_ref() != self.map.get(key));
        let record = |key| Ok((serde_json::to_string(key)?, self.map.get(key).map(serde_json::to_string).transpose()?));
        changed.map(|(key, _)| record(key)).collect()
    }

    fn keep(&mut self) {
        self.before.clear();
    }

    fn undo(&mut self) {
        for (key, old) in std::mem::take(&mut self.before) {
            match old {
                Some(value) => self.map.insert(key, value),
                None => self.map.remove(&key),
            };
        }
    }
}

/// One tracked value.
#[derive(Clone, Debug)]
pub struct Single<V>(pub Tracked<(), V>);

impl<V: Default> Default for Single<V> {
    fn default() -> Self {
        Self(Tracked { map: BTreeMap::from([((), V::default())]), before: BTreeMap::new() })
    }
}

impl<V> Deref for Single<V> {
    type Target = V;
    fn deref(&self) -> &V {
        &self.0.map[&()]
    }
}

impl<V: Clone + Default> Single<V> {
    pub fn edit(&mut self) -> &mut V {
        self.0.edit(&())
    }
}
