//! The methods of `Option` and `Result`.

use super::method::{by_value, methods_of};
use super::variant::{err, has_value, inside, nothing, ok, option, some};
use super::{Equatable, equal_fields, library};
use crate::trace::{ERROR, Flow, VALUE, Value, branch, fail};

/// `present` of the value, or `absent` of the error, which for an option is no argument at all.
fn either(variant: Value, present: &dyn Fn(Value) -> Flow, absent: &dyn Fn(&[Value]) -> Flow) -> Flow {
    let error = || Vec::from_iter(variant.find_field(ERROR).map(Value::read));
    branch(has_value(variant), &|| present(inside(variant)), &|| absent(&error()))
}

/// `present` of the value, or else `otherwise`.
fn map_or(variant: Value, otherwise: Value, present: &dyn Fn(Value) -> Flow) -> Flow {
    either(variant, present, &|_| Some(otherwise))
}

fn and_then(variant: Value, present: &dyn Fn(Value) -> Flow) -> Flow {
    either(variant, present, &|error| Some(error.first().map_or_else(nothing, |&error| failure(error))))
}

fn map(variant: Value, change: &dyn Fn(Value) -> Flow) -> Flow {
    let wrap = if variant.find_field(ERROR).is_some() { success } else { some };
    and_then(variant, &|value| Some(wrap(change(value)?)))
}

fn success(value: Value) -> Value {
    ok(value, Value::undefined())
}

fn failure(error: Value) -> Value {
    err(error, Value::undefined())
}

fn unwrap(variant: Value, cause: &str) -> Flow {
    either(variant, &Some, &|_| fail(cause, &[]))
}

macro_rules! shared_methods {
    ($generics:tt $ty:ty) => {
        methods_of! {
            $generics $ty, and references, by_value;
            expect(variant, message) = either(variant, &Some, &|_| message.call(&[]))?;
            unwrap_or(variant, otherwise) = map_or(variant, otherwise, &Some)?;
            unwrap_or_else(variant, otherwise) = either(variant, &Some, &|error| otherwise.call(error))?;
            map(variant, change) = map(variant, &|value| change.call(&[value]))?;
            map_or(variant, otherwise, change) = map_or(variant, otherwise, &|value| change.call(&[value]))?;
            map_or_else(variant, otherwise, change) =
                either(variant, &|value| change.call(&[value]), &|error| otherwise.call(error))?;
            and(variant, other) = and_then(variant, &|_| Some(other))?;
            and_then(variant, next) = and_then(variant, &|value| next.call(&[value]))?;
            copied(variant) = map(variant, &|value| Some(value.dereference().read()))?;
            cloned(variant) = map(variant, &|value| Some(value.dereference().read()))?;
        }
    };
}

shared_methods!([T] Option<T>);
shared_methods!([T, E] Result<T, E>);

methods_of! {
    [T] Option<T>, and references, by_value;
    is_some(option) = has_value(option);
    is_none(option) = !has_value(option);
    is_some_and(option, test) = map_or(option, Value::constant(false), &|value| test.call(&[value]))?;
    is_none_or(option, test) = map_or(option, Value::constant(true), &|value| test.call(&[value]))?;
    unwrap(option) = unwrap(option, "called `Option::unwrap()` on a `None` value")?;
    or(option, other) = map_or(option, other, &|value| Some(some(value)))?;
    or_else(option, other) = either(option, &|value| Some(some(value)), &|_| other.call(&[]))?;
    xor(a, b) = branch(has_value(a), &|| Some(option(!has_value(b), inside(a))), &|| Some(b))?;
    zip(a, b) = and_then(a, &|a| map(b, &|b| Some(Value::tuple(&[a, b]))))?;
    filter(variant, test) = and_then(variant, &|value| Some(option(test.call(&[value.borrow()])?, value)))?;
    flatten(option) = and_then(option, &Some)?;
    ok_or(option, error) = map_or(option, failure(error), &|value| Some(success(value)))?;
    as_ref(option) = map(option, &|value| Some(value.borrow()))?;
}

methods_of! {
    [T: super::Primitive] Option<T>, and references, by_value;
    unwrap_or_default(option) = map_or(option, Value::from_bits(super::operators::scalar::<T>(), 0), &Some)?;
}

methods_of! {
    [T] Option<T>, and references, Value::target;
    as_mut(place) = option(has_value(place), place.field(VALUE).borrow_mut());
    take(place) = library::exchange(place.writable(), nothing());
    replace(place, value) = library::exchange(place.writable(), some(value));
}

methods_of! {
    [T, E] Result<T, E>, and references, by_value;
    is_ok(result) = has_value(result);
    is_err(result) = !has_value(result);
    is_ok_and(result, test) = map_or(result, Value::constant(false), &|value| test.call(&[value]))?;
    ok(result) = option(has_value(result), inside(result));
    err(result) = option(!has_value(result), result.field(ERROR));
    unwrap(result) = unwrap(result, "called `Result::unwrap()` on an `Err` value")?;
    map_err(result, change) = either(result, &|value| Some(success(value)), &|error| change.call(error).map(failure))?;
}

methods_of! {
    [] bool, and references, by_value;
    then_some(condition, value) = option(condition, value);
    then(condition, value) = branch(condition, &|| value.call(&[]).map(some), &|| Some(nothing()))?;
}

#[diagnostic::do_not_recommend]
impl<T: Equatable, E: Equatable> Equatable for Result<T, E> {
    type Model = Result<T::Model, E::Model>;

    fn equal(a: Value, b: Value) -> Flow {
        let (is_a_ok, is_b_ok) = (has_value(a), has_value(b));
        branch(is_a_ok & is_b_ok, &|| equal_fields(&[(VALUE.into(), T::equal)], a, b), &|| {
            let errors = || equal_fields(&[(ERROR.into(), E::equal)], a, b);
            branch(is_a_ok | is_b_ok, &|| Some(Value::constant(false)), &errors)
        })
    }
}
