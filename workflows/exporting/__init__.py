"""Writing a capture as a point cloud, a mesh or a range image."""
