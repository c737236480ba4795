"""Episodes for robot learning: each time that a thing is in the hands, frame by frame."""
