"""What indexing is set against. Each prints its seconds, and runs in a process of its own.

python benchmarks/peers.py dinov2 | mediapipe VIDEO | decode VIDEO
"""

import sys
import time

DINOV2_FRAMES = 48
MEDIAPIPE_FRAMES = 3000  # of a longer video, which is a loop


def dinov2():
    """For one frame: the forward pass of `transformers` alone, in float32 at 252x252, at its best batch size."""
    import torch
    from transformers import AutoModel

    model = AutoModel.from_pretrained("facebook/dinov2-small", dtype=torch.float32).eval()
    times = []
    with torch.inference_mode():
        for size in (1, 4, 8):
            pixels = torch.randn(size, 3, 252, 252)
            model(pixels)
            started = time.perf_counter()
            for _ in range(DINOV2_FRAMES // size):
                model(pixels)
            times.append((time.perf_counter() - started) / DINOV2_FRAMES)
    return min(times)


def mediapipe(path):
    """For every frame: reading it with OpenCV and finding two hands in video mode, without start-up."""
    import cv2
    import mediapipe

    video = cv2.VideoCapture(path)
    frames = 0
    with mediapipe.solutions.hands.Hands(static_image_mode=False, max_num_hands=2) as hands:
        started = time.perf_counter()
        while frames < MEDIAPIPE_FRAMES:
            was_read, frame = video.read()
            if not was_read:
                break
            hands.process(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))
            frames += 1
        return (time.perf_counter() - started) / frames * video.get(cv2.CAP_PROP_FRAME_COUNT)


def decode(path):
    """For every frame: PyAV on all cores, without start-up and with no conversion."""
    import av

    with av.open(path) as video:
        video.streams.video[0].thread_type = "AUTO"
        started = time.perf_counter()
        for _ in video.decode(video=0):
            pass
        return time.perf_counter() - started


if __name__ == "__main__":
    peers = {"dinov2": dinov2, "mediapipe": mediapipe, "decode": decode}
    name, *arguments = sys.argv[1:]
    print(peers[name](*arguments))
