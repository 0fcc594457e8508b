"""From a whole capture to one surface: a point cloud, a mesh or a range image."""
