//! Programs about fancy iterators, which here are the sources and stages of chains.

use impel::View;
use impel::prelude::*;

use crate::on_every_device;

#[test]
fn constant_iterator() {
    on_every_device(|dev| {
        let mut v = dev.upload(&[1, 5, 2])?;
        v.iter_mut().zip(dev.repeat(10, 3)).for_each(op!(|(n, step)| *n += step))?;
        assert_eq!(v.to_vec()?, [11, 15, 12]);
        Ok(())
    });
}

#[test]
fn counting_iterator() {
    on_every_device(|dev| {
        let v = dev.upload(&[0, 7, -1, 0, 0, 3])?;
        assert_eq!(dev.range(0..v.len()).filter(op!(|i| v[i] != 0)).collect()?.to_vec()?, [1, 2, 5]);
        Ok(())
    });
}

#[test]
fn expand() {
    on_every_device(|dev| {
        let (values, counts) = (dev.upload(b"abcd")?, dev.upload(&[2, 0, 1, 4])?);
        let copies = values.iter().zip(&counts).expand(op!(|(_, count)| count));
        assert_eq!(copies.map(op!(|((value, _), _)| value)).collect()?.to_vec()?, b"aacdddd");
        Ok(())
    });
}

#[test]
fn permutation_iterator() {
    on_every_device(|dev| {
        let (prices, basket) = (dev.upload(&[1, 20, 300, 4000])?, dev.upload(&[3u32, 0, 0, 2])?);
        assert_eq!(prices.iter().gather(&basket).sum()?, 4302);
        Ok(())
    });
}

#[test]
fn range_view() {
    #[derive(Clone, Copy, Capture)]
    struct Line<'a> {
        slope: f32,
        x: View<'a, f32>,
        intercepts: View<'a, f32>,
    }

    #[device]
    impl Line<'_> {
        fn at(&self, i: usize) -> f32 {
            self.slope * self.x[i] + self.intercepts[i]
        }
    }

    on_every_device(|dev| {
        let both = dev.upload(&[1.0, 2.0, 0.5, 0.25])?;
        let (x, intercepts) = both.split_at(2);
        let line = Line { slope: 3.0, x: x.as_view(), intercepts: intercepts.as_view() };
        assert_eq!(dev.range(0..2).map(op!(|i| line.at(i))).collect()?.to_vec()?, [3.5, 6.25]);
        Ok(())
    });
}

#[test]
fn repeated_range() {
    on_every_device(|dev| {
        assert_eq!(dev.upload(b"abc")?.iter().repeat_each(2).collect()?.to_vec()?, b"aabbcc");
        Ok(())
    });
}

#[test]
fn strided_range() {
    on_every_device(|dev| {
        let mut v = dev.upload(&[1, 2, 3, 4, 5, 6, 7])?;
        assert_eq!(v.iter().step_by(3).sum()?, 12);
        v.iter_mut().skip(1).step_by(2).for_each(op!(|n| *n = 0))?;
        assert_eq!(v.to_vec()?, [1, 0, 3, 0, 5, 0, 7]);
        Ok(())
    });
}

#[test]
fn tiled_range() {
    on_every_device(|dev| {
        assert_eq!(dev.upload(b"abc")?.iter().tiled(2).collect()?.to_vec()?, b"abcabc");
        Ok(())
    });
}

#[test]
fn transform_input_output_iterator() {
    /// Each integer stands for itself divided by `scale`.
    struct Fixed {
        raw: DeviceVec<i32>,
        scale: f32,
    }

    impl Fixed {
        fn read(&self) -> impl ExactChain<Item = f32> {
            let scale = self.scale;
            self.raw.iter().map(op!(move |raw| raw as f32 / scale))
        }

        fn write(&mut self, values: impl ExactChain<Item = f32>) -> impel::Result<()> {
            let scale = self.scale;
            values.map(op!(|value| (value * scale).round() as i32)).write_to(&mut self.raw)
        }
    }

    on_every_device(|dev| {
        let halves = Fixed { raw: dev.upload(&[1, -3])?, scale: 2.0 };
        let quarters = Fixed { raw: dev.upload(&[5, 1])?, scale: 4.0 };
        let mut hundredths = Fixed { raw: dev.upload(&[0; 2])?, scale: 100.0 };
        hundredths.write(halves.read().zip(quarters.read()).map(op!(|(a, b)| a + b)))?;
        assert_eq!(hundredths.raw.to_vec()?, [175, -125]);
        Ok(())
    });
}

#[test]
fn transform_iterator() {
    on_every_device(|dev| {
        let (v, low, high) = (dev.upload(&[-4i32, 2, 9, 5])?, 0, 5);
        let clamped = || v.iter().map(op!(move |n| n.clamp(low, high)));
        assert_eq!(clamped().sum()?, 12);
        assert_eq!(clamped().map(op!(|n| -n)).collect()?.to_vec()?, [0, -2, -5, -5]);
        Ok(())
    });
}

#[test]
fn transform_output_iterator() {
    on_every_device(|dev| {
        let (widths, heights) = (dev.upload(&[2.0f32, 3.0, 5.0])?, dev.upload(&[0.5, 4.0, 2.0])?);
        let (chosen, mut areas) = (dev.upload(&[2u8, 0])?, dev.upload(&[0.0; 2])?);
        widths.iter().zip(&heights).gather(&chosen).map(op!(|(w, h)| w * h)).write_to(&mut areas)?;
        assert_eq!(areas.to_vec()?, [10.0, 1.0]);
        Ok(())
    });
}
