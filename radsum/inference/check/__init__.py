"""The faithfulness check: an impression neither drops nor invents a serious finding."""
