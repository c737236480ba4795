"""Small data sets whose right answers are known, in memory and as folders."""

import numpy as np

from firsthand.actions import Dataset, Segment, Video, train

RECIPES = {"tea": ["background", "cup", "boil", "pour", "stir"], "toast": ["background", "slice", "toast", "butter"]}
CLASSES = ["background", "cup", "boil", "pour", "stir", "slice", "toast", "butter"]
FPS = 5
TINY = {"width": 16, "attention_width": 4, "members": 1, "epochs": 1, "epoch_steps": 2, "batch_size": 8}
QUICK = TINY | {"width": 32, "epochs": 2, "epoch_steps": 25, "batch_size": 32, "learning_rate": 0.01}


def cooking(people=6, seed=0, noise=0.3, width=12):
    """Everyone follows both recipes, and each action has its own features."""
    rng = np.random.default_rng(seed)
    videos = []
    for person in range(people):
        for recipe, steps in RECIPES.items():
            labels = np.repeat([CLASSES.index(step) for step in steps], rng.integers(18, 26, len(steps)))
            ends = np.flatnonzero(np.diff(labels, prepend=-1, append=-1)) / FPS
            segments = [Segment(*fields) for fields in zip(ends[:-1].tolist(), ends[1:].tolist(), steps, strict=True)]
            features = (np.eye(width)[labels] + rng.normal(0, noise, (len(labels), width))).astype(np.float32)
            name = f"P{seed}{person}"
            videos.append(Video(f"{name}_{recipe}", FPS, {"features": features}, segments, name, recipe))
    return Dataset(videos, CLASSES)


def tiny_model(task, data=None, **changes):
    return train(data or cooking(), task, **TINY | changes)


def write_mstcn(folder, data=None):
    """Two folds, whose test people are the first and the second."""
    data = data or cooking()
    for name in ("groundTruth", "features", "splits"):
        (folder / name).mkdir(parents=True)
    mapping = [f"{number} {name}\n" for number, name in enumerate(data.classes)]
    (folder / "mapping.txt").write_text("".join(mapping), encoding="utf-8")
    for video in data.videos:
        lines = [f"{data.classes[label]}\n" for label in video.frame_labels(data.classes)]
        (folder / "groundTruth" / f"{video.name}.txt").write_text("".join(lines), encoding="utf-8")
        np.save(folder / "features" / f"{video.name}.npy", video.features["features"].T)
    for split, person in ((1, "P00"), (2, "P01")):
        for part, is_test in (("train", False), ("test", True)):
            names = [f"{video.name}.txt\n" for video in data.videos if (video.group == person) == is_test]
            (folder / "splits" / f"{part}.split{split}.bundle").write_text("".join(names), encoding="utf-8")
    return folder


ACTIONS = [(0, 0, "take cup"), (0, 1, "take pan"), (1, 0, "wash cup"), (2, 1, "put pan")]
EPIC_FRAMES = 400


def epic_rows(video):
    """An id, the video, a start and an end frame at 30 a second, and the action."""
    return [(f"{video}_{step}", video, 45 * step, 45 * step + 30, step % 4) for step in range(8)]


def epic_features(seed):
    return np.random.default_rng(seed).normal(size=(EPIC_FRAMES, 6)).astype(np.float32)


def write_lmdb(folder, videos, without=None):
    import lmdb

    with lmdb.open(str(folder), map_size=1 << 24) as environment, environment.begin(write=True) as transaction:
        for seed, video in enumerate(videos):
            for number, row in enumerate(epic_features(seed), 1):
                key = f"{video}_frame_{number:010d}.jpg"
                if key != without:
                    transaction.put(key.encode(), row.tobytes())


EPIC_VIDEOS = {"training": ["P01_01", "P01_011", "P02_01"], "validation": ["P03_01"], "test_timestamps": ["P04_01"]}
ALL_EPIC_VIDEOS = [video for videos in EPIC_VIDEOS.values() for video in videos]


def write_table(path, rows):
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows), encoding="utf-8")


def write_rulstm(folder, modalities=()):
    folder.mkdir(exist_ok=True)
    write_table(
        folder / "actions.csv",
        [("id", "verb", "noun", "action"), *((number, *action) for number, action in enumerate(ACTIONS))],
    )
    for file, videos in EPIC_VIDEOS.items():
        rows = [(*row[:4], *ACTIONS[row[4]][:2], row[4]) for video in videos for row in epic_rows(video)]
        write_table(folder / f"{file}.csv", [row[:4] if "test" in file else row for row in rows])
    write_table(folder / "validation_tail_verbs_ids.csv", [["P03_01_3"], ["P03_01_7"]])
    for modality in modalities:
        write_lmdb(folder / modality, ALL_EPIC_VIDEOS)
    return folder


def write_official(folder):
    """The same segments, with frame columns at another rate, and other words for the classes."""
    folder.mkdir(exist_ok=True)
    header = "narration_id video_id start_timestamp stop_timestamp start_frame verb_class noun_class".split()  # noqa: SIM905
    for file, videos in (("train", EPIC_VIDEOS["training"]), ("validation", EPIC_VIDEOS["validation"])):
        rows = [
            (name, video, f"00:00:{start / 30:05.2f}", f"00:00:{end / 30:05.2f}", 2 * start, *ACTIONS[action][:2])
            for video_name in videos
            for name, video, start, end, action in epic_rows(video_name)
        ]
        write_table(folder / f"EPIC_100_{file}.csv", [header, *rows])
    write_table(folder / "EPIC_100_verb_classes.csv", [("id", "key"), *enumerate(["grab", "rinse", "place"])])
    write_table(folder / "EPIC_100_noun_classes.csv", [("id", "key"), *enumerate(["mug", "pot"])])
    write_table(folder / "EPIC_100_tail_verbs.csv", [["verb"], [2]])
    return folder
