"""Who people are: signing in with OAuth, their stored grants, and their membership of Google Groups."""
