//! The programs in `examples/`, which check their own results.

macro_rules! examples {
    ($($name:ident: $path:literal,)*) => {$(
        #[path = $path]
        #[expect(dead_code, reason = "`main` would run on one device only")]
        mod $name;

        #[test]
        fn $name() {
            crate::on_every_device($name::run);
        }
    )*};
}

examples! {
    bounding_box: "../../examples/bounding_box.rs",
    bucket_sort2d: "../../examples/bucket_sort2d.rs",
    discrete_voronoi: "../../examples/discrete_voronoi.rs",
    histogram: "../../examples/histogram.rs",
    monte_carlo: "../../examples/monte_carlo.rs",
    run_length_coding: "../../examples/run_length_coding.rs",
    sparse_vector: "../../examples/sparse_vector.rs",
    summary_statistics: "../../examples/summary_statistics.rs",
    summed_area_table: "../../examples/summed_area_table.rs",
    weld_vertices: "../../examples/weld_vertices.rs",
}
