"""Draws a crop of random size and shape that covers enough of some object."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from stillflow.graph.dtypes import INTEGERS
from stillflow.ops import Array, Context, Namespace, Shape, Spec, invalid, op
from stillflow.ops.random.sampling import DRAWS, Seeded

Box = Sequence[int]  # top, left, bottom, right

_WORDS_PER_ATTEMPT = 4
_sampler = functools.partial(
    op, outputs="begin: T, size: T, bboxes: float32", T=INTEGERS, differentiable=False, **DRAWS
)


def _covers(crop: Box, box: Box, share: float) -> bool:
    area = (box[2] - box[0]) * (box[3] - box[1])
    height, width = (max(min(crop[axis + 2], box[axis + 2]) - max(crop[axis], box[axis]), 0) for axis in (0, 1))
    return area > 0 and float(np.float32(height * width / area)) >= share


class _Sampler(Seeded):
    aspect_ratio_range: Sequence[float] = (0.75, 1.33)
    area_range: Sequence[float] = (0.05, 1.0)
    max_attempts: int = 100
    use_image_if_no_bounding_boxes: bool = False

    def shape_rule(self, image_size: Spec, bounding_boxes: Spec, *share: Spec) -> list[Shape]:
        image_size.shape.merge(Shape([3]))
        bounding_boxes.shape.merge(Shape([None, None, 4]))
        return [Shape([3]), Shape([3]), Shape([1, 1, 4])]

    def sample(self, run: Context, image_size: Array, bounding_boxes: Array, share: float) -> list[Array]:
        self._check(image_size, bounding_boxes, share)
        height, width, _ = image_size.tolist()
        extent = np.array([height, width] * 2, np.float32)
        whole = [0, 0, height, width]
        objects = (bounding_boxes.reshape(-1, 4) * extent).astype(np.int64).tolist() or [whole]
        take = self.stream(run).word_source(_WORDS_PER_ATTEMPT * self.max_attempts)
        words = (word for _ in itertools.count() for word in take(64).tolist())
        attempts = (self._attempt(words, height, width) for _ in range(self.max_attempts))
        crop = next((each for each in attempts if each and any(_covers(each, box, share) for box in objects)), whole)
        top, left, bottom, right = crop
        begin, size = np.array([[top, left, 0], [bottom - top, right - left, -1]]).astype(self.T.numpy)
        return [begin.copy(), size.copy(), np.array([[crop]], np.float32) / extent]

    def _check(self, image_size: Array, boxes: Array, share: float) -> None:
        problems = {
            "image_size must be 1-dimensional and contain 3 elements": image_size.shape != (3,),
            "bounding boxes must be 3-dimensional [batch, num_boxes, 4]": boxes.ndim != 3 or boxes.shape[2] != 4,
            "All bounding box coordinates must be in [0.0, 1.0]": not ((boxes >= 0) & (boxes <= 1)).all(),
            "No bounding boxes provided as input. One must enable use_image_if_no_bounding_boxes if you wish to not "
            "provide any bounding boxes.": not (boxes.size or self.use_image_if_no_bounding_boxes),
            "Min object covered must be non-negative": share < 0,
            "Aspect ratio range must be two positive numbers": len(self.aspect_ratio_range) != 2
            or min(self.aspect_ratio_range) <= 0,
            "Area range must be two numbers in (0, 1]": len(self.area_range) != 2
            or not 0 < min(self.area_range) <= max(self.area_range) <= 1,
            "Number of attempts must be positive": self.max_attempts < 1,
        }
        for message, is_so in problems.items():
            if is_so:
                raise invalid(message)

    def _attempt(self, words: Iterator[int], rows: int, columns: int) -> Box | None:
        """The aspect ratio is uniform, then the height among those that it allows, then the position."""
        narrowest, widest = self.aspect_ratio_range
        aspect = narrowest + next(words) % 2**23 / 2**23 * (widest - narrowest)
        least, most = (fraction * rows * columns for fraction in self.area_range)
        tallest = min(round(math.sqrt(most / aspect)), int((columns + 0.4999999) / aspect), rows)
        height = min(round(math.sqrt(least / aspect)), tallest)
        if height < tallest:
            height += next(words) % (tallest - height + 1)
        height += height * round(height * aspect) < least
        height -= height * round(height * aspect) > most
        width = round(height * aspect)
        if not (least <= height * width <= most and 0 < height <= rows and 0 < width <= columns):
            return None
        top, left = (next(words) % slack if slack else 0 for slack in (rows - height, columns - width))
        return top, left, top + height, left + width


@_sampler(inputs="image_size: T, bounding_boxes: float32")
class SampleDistortedBoundingBox(_Sampler):
    min_object_covered: float = 0.1

    def kernel(self, xp: Namespace, run: Context, image_size: Array, bounding_boxes: Array) -> list[Array]:
        return self.sample(run, image_size, bounding_boxes, self.min_object_covered)


@_sampler(inputs="image_size: T, bounding_boxes: float32, min_object_covered: float32")
class SampleDistortedBoundingBoxV2(_Sampler):
    def kernel(self, xp: Namespace, run: Context, image_size: Array, boxes: Array, share: Array) -> list[Array]:
        return self.sample(run, image_size, boxes, share.item())
