//! Tests of the main job and `bench`.
