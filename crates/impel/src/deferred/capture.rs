//! How a [`DeviceValue`] becomes a plain value inside an operator.

use impel_ir::language::{Copied, option};
use impel_ir::trace::Value;

use super::DeviceValue;
use crate::Element;
use crate::device::Access;
use crate::operator::{Captured, Captures, Description, Reader};

/// Where a GPU finds a captured value.
pub struct Origin<'a, T: Copied> {
    value: &'a DeviceValue<T>,
    /// Whether the operator's copy is the value, and not a stand-in.
    is_on_host: bool,
}

impl<T: Copied> Copy for Origin<'_, T> {}

impl<T: Copied> Clone for Origin<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Copied> DeviceValue<T> {
    /// What `op!` calls. The borrow keeps the copy true.
    #[doc(hidden)]
    pub fn capture_before<Rest>(&self, rest: Rest) -> Captures<T, Rest, Origin<'_, T>> {
        let copy = self.on_host();
        Captures(copy.unwrap_or(self.stand_in), rest, Origin { value: self, is_on_host: copy.is_some() })
    }
}

impl<T: Copied, Rest: Captured> Captured for Captures<T, Rest, Origin<'_, T>> {
    fn describe(&self, description: &mut Description) {
        let DeviceValue { item, is_some, .. } = self.2.value;
        let flag =
            is_some.as_ref().map(|flag| (flag.as_slice().address(), flag.as_slice().lease(Access::Read)));
        for (address, lease) in
            [(item.as_slice().address(), item.as_slice().lease(Access::Read))].into_iter().chain(flag)
        {
            description.captured.push(&address);
            description.leases.push(lease);
        }
        self.1.describe(description);
    }

    fn trace(reader: &mut Reader) -> Value {
        let item = reader.next_stored(T::Item::layout());
        let value = if T::IS_OPTIONAL { option(reader.next_stored(bool::layout()), item) } else { item };
        Value::tuple(&[value, Rest::trace(reader), Value::unit()])
    }

    #[inline(always)]
    fn is_on_host(&self) -> bool {
        self.2.is_on_host && self.1.is_on_host()
    }
}
