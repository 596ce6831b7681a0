#let it = json(bytes(sys.inputs.content))
#set document(title: it.title)
#set page(width: 210mm, height: 279mm, margin: 14mm)
#set text(font: ("Noto Sans", "WenQuanYi Micro Hei"), size: 9pt)
#set par(spacing: 0.8em)
#let small = text.with(7.5pt, fill: luma(70))
#let title(words) = block(above: 1.3em, below: 0.6em, text(10.5pt, weight: "bold", words))
// Each on its own, so that right-to-left text cannot reorder its neighbours.
#let own(words) = "\u{2068}" + words + "\u{2069}"
#let picture(one) = {
  block(below: 0.4em, inset: 0.4pt, stroke: 0.4pt + luma(190), image(bytes(one.png), width: 100%, alt: one.label))
  small(own(one.label))
}
#let rows(cells, ..options) = table(
  columns: cells.at(0).len(), inset: (x: 4pt, y: 3pt), stroke: (_, y) => (bottom: 0.4pt + luma(200)), ..options,
  ..cells.flatten().map(own),
)

#let report = {
  grid(columns: (1fr, auto), align: bottom, text(17pt, weight: "bold", it.title), small(it.made))
  rows(it.facts, columns: (auto, 1fr))
  let tone = rgb(it.colour)
  block(width: 100%, inset: 8pt, radius: 3pt, fill: tone.lighten(90%), stroke: (left: 3pt + tone), {
    text(15pt, weight: "bold", own(it.headline))
    parbreak()
    it.detail
  })
  list(..it.notes)
  grid(columns: (1fr, 1fr), gutter: 8pt, ..it.large.map(picture))
  if it.small.len() > 0 {
    title(it.small_title)
    grid(columns: (1fr,) * calc.max(5, calc.min(it.small.len(), 10)), gutter: 4pt, ..it.small.map(picture))
  }
  title[How often such an answer is wrong]
  if it.rates.len() > 0 { rows(it.rates) }
  par(small(it.rates_note))
  title[What this check cannot prove]
  list(..it.limits)
  title[Files, by SHA-256]
  set text(6.5pt)
  rows(it.hashes, columns: (1fr, auto), inset: (x: 4pt, y: 2pt))
}

// Always one page: what would overflow is set wider and scaled down.
#layout(room => {
  let fits(zoom) = measure(block(width: room.width / zoom, report)).height * zoom <= room.height
  let zoom = range(20, 3, step: -1).map(step => step / 20).find(fits)
  place(scale(zoom * 100%, origin: top + left, reflow: true, block(width: room.width / zoom, report)))
})
