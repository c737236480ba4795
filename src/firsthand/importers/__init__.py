"""Other tools' files into records: people's `labels`, other detectors' `detections`, and `coco` frames for training."""
