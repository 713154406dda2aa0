//! The main job as a library call: fold, check and time.
