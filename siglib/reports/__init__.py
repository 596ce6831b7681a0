"""The PDF report of a check and the sheet to sign, with the pictures and captions that the pages share."""
