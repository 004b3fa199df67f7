//! Whoever looks for one of Thrust's names finds it, on the porting page and in the API documentation.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

const PAGE: &str = include_str!("../porting-from-thrust.md");

const ALGORITHMS: &str = "
    for_each for_each_n transform transform_n transform_if transform_if_n fill fill_n generate generate_n
    sequence tabulate replace replace_if replace_copy replace_copy_if adjacent_difference uninitialized_fill
    uninitialized_fill_n uninitialized_copy uninitialized_copy_n copy copy_n swap_ranges gather gather_if
    scatter scatter_if reverse reverse_copy shuffle shuffle_copy reduce reduce_into transform_reduce
    inner_product reduce_by_key count count_if min_element max_element minmax_element all_of any_of none_of
    equal unique_count inclusive_scan exclusive_scan inclusive_scan_by_key exclusive_scan_by_key
    transform_inclusive_scan transform_exclusive_scan copy_if remove remove_if remove_copy remove_copy_if
    unique unique_copy unique_by_key unique_by_key_copy partition stable_partition partition_copy
    stable_partition_copy is_partitioned partition_point sort sort_by_key stable_sort stable_sort_by_key
    is_sorted is_sorted_until find find_if find_if_not mismatch lower_bound upper_bound binary_search
    equal_range merge merge_by_key set_union set_union_by_key set_intersection set_intersection_by_key
    set_difference set_difference_by_key set_symmetric_difference set_symmetric_difference_by_key";

const ITERATORS: &str = "
    counting_iterator constant_iterator transform_iterator transform_output_iterator
    transform_input_output_iterator tabulate_output_iterator permutation_iterator zip_iterator
    reverse_iterator discard_iterator strided_iterator offset_iterator shuffle_iterator";

const EXAMPLES: &str = "
    arbitrary_transformation basic_vector bounding_box bucket_sort2d constant_iterator counting_iterator
    device_ptr discrete_voronoi dot_products_with_zip expand fill_copy_sequence histogram lambda
    lexicographical_sort max_abs_diff minimal_custom_backend minmax mode monte_carlo
    monte_carlo_disjoint_sequences mr_basic norm padded_grid_reduction permutation_iterator print_version
    raw_reference_cast remove_points2d repeated_range run_length_decoding run_length_encoding saxpy
    scan_by_key scan_matrix_by_rows set_operations simple_moving_average sort sorting_aos_vs_soa sparse_vector
    stream_compaction strided_range sum sum_columns sum_rows summary_statistics summed_area_table tiled_range
    transform_input_output_iterator transform_iterator transform_output_iterator uninitialized_vector
    weld_vertices word_count async_reduce custom_temporary_allocation explicit_cuda_stream
    global_device_vector range_view unwrap_pointer wrap_pointer cpp_integration";

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c != '_' && !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

#[track_caller]
fn assert_all_in(text: &str, names: &str, count: usize) {
    let (found, names) = (BTreeSet::from_iter(words(text)), BTreeSet::from_iter(words(names)));
    assert_eq!(names.len(), count);
    let missing = Vec::from_iter(names.difference(&found));
    assert!(missing.is_empty(), "these are missing: {missing:?}");
}

/// The doc aliases under `path`, and the names of the public functions and of the public traits' methods.
fn searchable_names(path: &Path) -> String {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().map(|entry| searchable_names(&entry.unwrap().path())).collect();
    }
    let source = fs::read_to_string(path).unwrap();
    let aliases = source.split("#[doc(alias").skip(1).map(|rest| rest.split_once(']').unwrap().0);
    let traits =
        source.split("\npub trait ").skip(1).map(|rest| rest.split_once("\n}").map_or("", |(body, _)| body));
    let signatures =
        traits.flat_map(|body| body.split("\n    fn ").skip(1)).chain(source.split("pub fn ").skip(1));
    aliases.chain(signatures.filter_map(|rest| words(rest).next())).flat_map(|names| [names, " "]).collect()
}

#[test]
fn each_algorithm_and_iterator_heads_some_code_on_the_page() {
    let comments = String::from_iter(PAGE.lines().filter(|line| line.starts_with("    // ")));
    assert_all_in(&comments, ALGORITHMS, 92);
    assert_all_in(&comments, ITERATORS, 13);
}

#[test]
fn each_algorithm_and_iterator_is_an_alias_or_a_name_in_the_library() {
    let names = searchable_names(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates/impel/src"));
    assert_all_in(&names, ALGORITHMS, 92);
    assert_all_in(&names, ITERATORS, 13);
}

#[test]
fn each_example_has_a_row_on_the_page() {
    assert_all_in(PAGE.split_once("## Thrust's examples").unwrap().1, EXAMPLES, 60);
}
