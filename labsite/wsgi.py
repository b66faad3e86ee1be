import gc
import os

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "labsite.settings")
application = get_wsgi_application()
get_resolver().check()  # imports every view
gc.freeze()  # or each full collection would walk all that is imported, while a page waits
