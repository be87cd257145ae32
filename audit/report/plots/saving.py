"""A plot as a file. Only PDF and PNG load Matplotlib."""

from typing import Any

from audit.report.plots.scene import FONT, INKS, WIDTH, Box, Dot, ImageFormat, Line, Plot, Scene
from audit.report.plots.svg import svg

_MARGIN = 8


def file_of(plot: Plot, footnote: str, format: ImageFormat) -> bytes:
    scene = Scene(list(plot.scene.shapes), plot.scene.height + 4)
    scene.write(footnote, ink="dim")
    scene.height += 2
    return svg(plot._replace(scene=scene), standalone=True).encode() if format == "svg" else _painted(scene, format)


def _painted(scene: Scene, format: ImageFormat) -> bytes:
    from matplotlib.figure import Figure

    from audit.report.drawing import image, style

    with style():
        # A unit of the scene is a point, which is what widths and fonts are measured in.
        figure = Figure(figsize=((WIDTH + 2 * _MARGIN) / 72, scene.height / 72))
        axes = figure.add_axes((0, 0, 1, 1), xlim=(-_MARGIN, WIDTH + _MARGIN), ylim=(scene.height, 0))
        axes.set_axis_off()
        for order, shape in enumerate(scene.shapes):
            look: dict[str, Any] = {"color": INKS[shape.ink][0], "zorder": order}
            if isinstance(shape, Box):
                axes.fill_between([shape.left, shape.right], shape.top, shape.bottom, alpha=shape.opacity, lw=0, **look)
            elif isinstance(shape, Line):
                dashes = (0, shape.dashes) if shape.dashes else "-"
                axes.plot(*zip(*shape.points, strict=True), linewidth=shape.width, linestyle=dashes, **look)
            elif isinstance(shape, Dot):
                fill = "none" if shape.hollow else "full"
                axes.plot(shape.x, shape.y, "o", markersize=2 * shape.radius, fillstyle=fill, **look)
            else:
                side = {"start": "left", "middle": "center", "end": "right"}[shape.anchor]
                axes.text(shape.x, shape.y, shape.text, ha=side, size=FONT - 1, **look)
        return image(figure, format)
