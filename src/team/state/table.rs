//! Containers for what is stored. Each knows how it differs from the database, and is copied in constant time, which is
//! what lets a transaction work on a copy of the whole team.

use crate::model::Record;
use imbl::{OrdMap, ordmap::DiffItem};
use serde::{Serialize, de::DeserializeOwned};
use std::{ops::RangeBounds, sync::Arc};

/// A type that keeps tables in the database.
pub trait Stored {
    /// Each table, with the kind of record that it is stored as.
    fn tables(&mut self) -> Vec<(&'static str, &mut dyn Rows)>;

    /// Takes in what the database has. Records of other kinds are passed over.
    fn load(&mut self, records: &[Record]) -> serde_json::Result<()> {
        for (kind, table) in self.tables() {
            for Record { key, value, .. } in records.iter().filter(|record| record.kind == kind) {
                table.load(key, value.as_deref().unwrap_or_default())?;
            }
            table.mark_stored();
        }
        Ok(())
    }

    /// What the database has yet to be told.
    fn unstored(&mut self) -> serde_json::Result<Vec<Record>> {
        let mut records = Vec::new();
        for (kind, table) in self.tables() {
            records.extend(table.unstored()?.into_iter().map(|(key, value)| Record { kind: kind.into(), key, value }));
        }
        Ok(records)
    }
}

/// A table, whatever it holds. Keys and values are JSON.
pub trait Rows {
    fn load(&mut self, key: &str, value: &str) -> serde_json::Result<()>;
    /// A row with no value has been removed.
    fn unstored(&self) -> serde_json::Result<Vec<(String, Option<String>)>>;
    fn mark_stored(&mut self);
}

#[derive(Clone)]
pub struct Table<K, V> {
    rows: OrdMap<K, Arc<V>>,
    /// The rows as the database has them. The two maps share all that has not changed.
    stored: OrdMap<K, Arc<V>>,
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self { rows: OrdMap::new(), stored: OrdMap::new() }
    }
}

impl<K: Ord + Clone, V: Clone> Table<K, V> {
    pub fn get(&self, key: &K) -> Option<&V> {
        self.rows.get(key).map(Arc::as_ref)
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&K, &V)> {
        self.rows.iter().map(|(key, value)| (key, value.as_ref()))
    }

    pub fn values(&self) -> impl DoubleEndedIterator<Item = &V> {
        self.iter().map(|(_, value)| value)
    }

    pub fn range<R: RangeBounds<K>>(&self, keys: R) -> impl DoubleEndedIterator<Item = &Arc<V>> + use<'_, K, V, R> {
        self.rows.range(keys).map(|(_, value)| value)
    }

    pub fn insert(&mut self, key: K, value: V) {
        self.rows.insert(key, Arc::new(value));
    }

    pub fn remove(&mut self, key: &K) -> Option<V> {
        self.rows.remove(key).map(Arc::unwrap_or_clone)
    }

    pub fn get_mut(&mut self, key: &K) -> Option<&mut V> {
        self.rows.get_mut(key).map(Arc::make_mut)
    }

    /// The row, which is made if there is none.
    pub fn edit(&mut self, key: &K) -> &mut V
    where
        V: Default,
    {
        Arc::make_mut(self.rows.entry(key.clone()).or_default())
    }

    pub fn clear(&mut self) {
        self.rows.clear();
    }

    pub fn retain(&mut self, keep: impl Fn(&K, &V) -> bool) {
        let gone: Vec<_> = self.iter().filter(|(key, value)| !keep(key, value)).map(|(key, _)| key.clone()).collect();
        for key in gone {
            self.rows.remove(&key);
        }
    }
}

impl<K, V> Rows for Table<K, V>
where
    K: Ord + Clone + Serialize + DeserializeOwned,
    V: Clone + PartialEq + Serialize + DeserializeOwned,
{
    fn load(&mut self, key: &str, value: &str) -> serde_json::Result<()> {
        self.insert(serde_json::from_str(key)?, serde_json::from_str(value)?);
        Ok(())
    }

    fn unstored(&self) -> serde_json::Result<Vec<(String, Option<String>)>> {
        let row = |difference| match difference {
            DiffItem::Add(key, value) | DiffItem::Update { new: (key, value), .. } => {
                Ok((serde_json::to_string(key)?, Some(serde_json::to_string(value)?)))
            }
            DiffItem::Remove(key, _) => Ok((serde_json::to_string(key)?, None)),
        };
        self.stored.diff(&self.rows).map(row).collect()
    }

    fn mark_stored(&mut self) {
        self.stored = self.rows.clone();
    }
}

/// A table of one value, which is the default until it is set.
#[derive(Clone, Default)]
pub struct Single<V> {
    value: Arc<V>,
    stored: Arc<V>,
}

impl<V: Clone> Single<V> {
    pub fn get(&self) -> &V {
        &self.value
    }

    pub fn set(&mut self, value: V) {
        self.value = Arc::new(value);
    }

    pub fn edit(&mut self) -> &mut V {
        Arc::make_mut(&mut self.value)
    }
}

impl<V: Clone + PartialEq + Serialize + DeserializeOwned> Rows for Single<V> {
    fn load(&mut self, _: &str, value: &str) -> serde_json::Result<()> {
        self.set(serde_json::from_str(value)?);
        Ok(())
    }

    fn unstored(&self) -> serde_json::Result<Vec<(String, Option<String>)>> {
        match self.value == self.stored {
            true => Ok(Vec::new()),
            false => Ok(vec![("null".into(), Some(serde_json::to_string(&self.value)?))]),
        }
    }

    fn mark_stored(&mut self) {
        self.stored = self.value.clone();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeMap;

    #[test]
    fn the_unstored_rows_always_bring_the_database_level_and_a_copy_changes_nothing() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut table = Table::<u16, u8>::default();
        let mut database = BTreeMap::new();
        for _ in 0..1000 {
            let mut copy = table.clone();
            for _ in 0..random.usize(..30) {
                let key = random.u16(..2000);
                match random.u8(..4) {
                    0 => drop(copy.remove(&key)),
                    1 => *copy.edit(&key) = random.u8(..3),
                    _ => copy.insert(key, random.u8(..3)),
                }
            }
            assert_eq!(table.unstored().unwrap(), []);
            table = copy;
            for (key, value) in table.unstored().unwrap() {
                let old = database
                    .insert(key.parse::<u16>().unwrap(), value.as_ref().map(|value| value.parse::<u8>().unwrap()));
                assert_ne!(old.flatten().map(|old| old.to_string()), value);
            }
            table.mark_stored();
            assert!(database.iter().filter_map(|(key, value)| Some((key, value.as_ref()?))).eq(table.iter()));
        }
    }
}
