__virtualname__ = "widget"
__virtual_aliases__ = ("gadget",)
