"""The text of a page that is no manual: news, a blog post, a shop's page or a forum's thread.

Such pages set their text among teasers, offers and forms that no markup tells apart. A small model, trained
on labelled pages, judges each block, and trafilatura's opinion is one of the things that it weighs. It only
points: the Markdown is still written from the page's own tree, so its structure comes through whole.
"""
