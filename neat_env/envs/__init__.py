"""One batched core, its three thin faces, and rendering."""
