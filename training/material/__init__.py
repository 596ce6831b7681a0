"""What training learns from: the public sets, split by writer, and changes and pages made from them."""
