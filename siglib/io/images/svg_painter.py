"""A script, which imports nothing of siglib so as to start fast: SVG comes in, and a PNG or a complaint goes out.

Its argument is an empty folder, the only place where Typst may look for files.
"""

import sys

# The long side is the drawing's own, within 600 to 3,600 pixels. Typst takes an SVG's pixel for 3/4 of a point.
PAGE = """
#set page(width: auto, height: auto, margin: 0pt, fill: none)
#let drawing = image.with(bytes(sys.inputs.svg), format: "svg")
#context {
  let size = measure(drawing())
  let long = calc.max(size.width, size.height).pt()
  let zoom = calc.clamp(long * 4 / 3, 600, 3600) / long
  drawing(width: size.width * zoom, height: size.height * zoom)
}
"""


def paint(svg: str, root: str) -> bytes:
    import typst

    no_fonts = typst.Fonts(include_system_fonts=False, include_embedded_fonts=False)
    try:
        compiler = typst.Compiler(root=root, font_paths=no_fonts, sys_inputs={"svg": svg})
        png = compiler.compile(PAGE.encode(), format="png", ppi=72)
    except typst.TypstError as error:
        return error.message.encode()
    assert isinstance(png, bytes)
    return png


if __name__ == "__main__":
    sys.stdout.buffer.write(paint(sys.stdin.buffer.read().decode(), sys.argv[1]))
