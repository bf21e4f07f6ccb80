"""Arrays, errors and large exponents, which all of the mathematics shares."""
