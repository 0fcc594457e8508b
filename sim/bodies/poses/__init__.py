"""Drawing poses, keeping them on the floor and clear of the body, and naming them."""
