FROM python:3.12-slim
COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt "/source[s3]" \
    && useradd --create-home --uid 1000 valab \
    && install --directory --owner valab --mode 700 /data
USER valab
# numba would otherwise cache beside the installed code, where this user cannot write.
ENV VALAB_HOME=/data NUMBA_CACHE_DIR=/data/numba
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["valab"]
CMD ["serve", "--host", "0.0.0.0"]
