"""The rule pages. The address of one that is about no one rule begins with a dot, which no rule's name does."""

from fastapi import APIRouter

from webant.console.rules import editor, imports, rule_list, trials

router = APIRouter()
router.include_router(imports.router)
router.include_router(rule_list.router)
router.include_router(editor.router)
router.include_router(trials.router)
