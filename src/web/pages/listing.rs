//! A long list, searched and shown a part at a time.

use super::Parameters;
use crate::text;
use serde_json::{Value, json};

impl Parameters {
    /// What says whether one of some texts has what is searched for.
    pub(super) fn search(&self) -> impl Fn(&[&str]) -> bool {
        let wanted = text::fold(&self.q);
        move |texts| wanted.is_empty() || texts.iter().any(|text| text::fold(text).contains(&wanted))
    }

    /// The wanted page of the items, with what the `pager` template needs.
    pub(super) fn listing<T>(&self, items: impl Iterator<Item = T>, size: usize, row: impl FnMut(T) -> Value) -> Value {
        let items: Vec<_> = items.collect();
        let (total, last) = (items.len(), items.len().div_ceil(size).max(1));
        let page = self.page.clamp(1, last);
        json!({
            "rows": items.into_iter().skip((page - 1) * size).take(size).map(row).collect::<Vec<_>>(),
            "first": (page - 1) * size + 1,
            "last": total.min(page * size),
            "total": total,
            "has_pages": last > 1,
            "is_filtered": !(self.q.is_empty() && self.agent.is_empty() && self.kind.is_empty()),
            "previous": page - 1,
            "next": if page < last { page + 1 } else { 0 },
        })
    }
}
