"""A plot as SVG. In a page it takes its colours from the page's style, and so follows dark mode."""

from html import escape

from audit.display.text import printable
from audit.report.plots.scene import FONT, INKS, WIDTH, Box, Dot, Line, Plot, Shape


def ink_rules(*, dark: bool = False) -> str:
    return "".join(f"svg .{ink}{{color:{colours[dark]}}}" for ink, colours in INKS.items())


def svg(plot: Plot, *, standalone: bool = False) -> str:
    size = f'viewBox="-4 0 {WIDTH + 8} {plot.scene.height:.0f}" font-size="{FONT}" fill="currentColor"'
    own = ' xmlns="http://www.w3.org/2000/svg" font-family="sans-serif"' * standalone
    style = f"<style>{ink_rules()}text,rect,circle{{fill:currentColor}}</style>" if standalone else ""
    shapes = "".join(map(_element, plot.scene.shapes))
    return printable(f'<svg role="img" aria-label="{escape(plot.caption)}" {size}{own}>{style}{shapes}</svg>')


def _element(shape: Shape) -> str:
    if isinstance(shape, Box):
        left, top, right, bottom, ink, opacity = shape
        size = f'width="{right - left:.1f}" height="{bottom - top:.1f}"'
        faint = f' opacity="{opacity:.2f}"' if opacity < 1 else ""
        return f'<rect class="{ink}" x="{left:.1f}" y="{top:.1f}" {size}{faint}/>'
    if isinstance(shape, Line):
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in shape.points)
        dashes = f' stroke-dasharray="{" ".join(map(str, shape.dashes))}"' if shape.dashes else ""
        stroke = f'fill="none" stroke="currentColor" stroke-width="{shape.width}"{dashes}'
        return f'<polyline class="{shape.ink}" points="{points}" {stroke}/>'
    if isinstance(shape, Dot):
        ring = ' fill-opacity="0" stroke="currentColor"' * shape.hollow
        return f'<circle class="{shape.ink}" cx="{shape.x:.1f}" cy="{shape.y:.1f}" r="{shape.radius}"{ring}/>'
    place = f'x="{shape.x:.1f}" y="{shape.y:.1f}" text-anchor="{shape.anchor}"'
    return f'<text class="{shape.ink}" {place}>{escape(shape.text)}</text>'
