// Fits both A4 and US Letter when printed at full size.
#set document(title: "Signature sheet")
#set page(width: 210mm, height: 279mm, margin: 16mm)
#set text(font: "Noto Sans", size: 10pt)

#text(16pt, weight: "bold")[Signature sheet]

Sign once in each box, as you usually do, and stay inside it. Put the pen down between signatures, or fill the sheet
over several days. Write nothing else on it. Then scan it, or take a photo from straight above, and add it on Siglib's
People page.

#v(2mm)
#block(height: 1fr, grid(columns: (1fr, 1fr), rows: (1fr,) * 5, stroke: 0.5pt + luma(150), ..([],) * 10))
