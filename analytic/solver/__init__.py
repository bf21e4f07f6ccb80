"""Questions about two players, put to the chains that suit them."""
